package lakedex.spark.plan

import org.apache.spark.sql.catalyst.analysis.MultiInstanceRelation
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeSet}
import org.apache.spark.sql.catalyst.plans.logical.statsEstimation.EstimationUtils
import org.apache.spark.sql.catalyst.plans.logical.{BinaryNode, LeafNode, LogicalPlan, Statistics}

import lakedex.spark.exec.{EntryRead, FileRead}

/** @param keys places in the scan's output
  * @param movesNulls whether the scan must give the NULLs of its one key first, to be sorted
  */
private[lakedex] final case class Bucketing(keys: Seq[Int], buckets: Int, isSorted: Boolean, movesNulls: Boolean)

/** The rows that indexes give by themselves. Skipping indexes give none. */
private[lakedex] final case class IndexScan(output: Seq[Attribute], read: EntryRead, bucketing: Option[Bucketing])
    extends LeafNode with MultiInstanceRelation {
  override def newInstance(): LogicalPlan = copy(output = output.map(_.newInstance()))

  override def computeStats(): Statistics =
    Statistics(EstimationUtils.getOutputSize(output, read.rows).max(read.plainBytes))
}

/** The live rows of some of an Iceberg table's data files, or the rows that are fetched from any table's. */
private[lakedex] final case class DataFileScan(output: Seq[Attribute], read: FileRead)
    extends LeafNode with MultiInstanceRelation {
  override def newInstance(): LogicalPlan = copy(output = output.map(_.newInstance()))
  override def computeStats(): Statistics = Statistics(EstimationUtils.getOutputSize(output, read.rows))
}

/** The rows of two plans that are partitioned alike, partition by partition. */
private[lakedex] final case class BucketUnion(left: LogicalPlan, right: LogicalPlan) extends BinaryNode {
  override def output: Seq[Attribute] = left.output

  /** Keeps the optimizer from pruning the columns of one side. */
  override lazy val references: AttributeSet = inputSet

  override protected def withNewChildrenInternal(newLeft: LogicalPlan, newRight: LogicalPlan): LogicalPlan =
    copy(newLeft, newRight)
}
