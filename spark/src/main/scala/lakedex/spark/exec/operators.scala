package lakedex.spark.exec

import scala.reflect.ClassTag

import org.apache.spark.SPARK_VERSION
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Ascending, Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.plans.physical.{HashPartitioning, Partitioning}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

import lakedex.spark.leaf.{Block, Leaf}
import lakedex.spark.plan.{BucketUnion, Bucketing, DataFileScan, IndexScan, ScanPlan}

/** It compares by identity, so that Spark never takes two scans for one. */
private[lakedex] final class EntryRead(val plan: ScanPlan, val types: Seq[DataType]) {
  def entries: Entries = plan.entries.getOrElse(Entries.Empty)
  def rows: Long = plan.entryCount

  /** Whether each column is one primitive column, whose values Spark takes as they are. */
  def isFlat: Boolean = plan.entries.exists(_.runs.forall(_.columns.forall(_.isOwnPrimitive))) &&
    plan.columns.forall(column => column.field.isScalar && !column.field.isUuid)

  lazy val plainBytes: Long = entries.slices.iterator.map(_.plainBytes).sum

  override def toString: String =
    s"${plan.indexes.mkString(", ")}, index files: ${plan.indexFiles.size}, data files: ${plan.files.size}" +
      (if (entries.slices.headOption.exists(_.isInstanceOf[Leaf])) ", by leaf" else "")
}

private[lakedex] object IndexStrategy extends SparkStrategy {
  override def apply(plan: LogicalPlan): Seq[SparkPlan] = plan match {
    case IndexScan(output, read, bucketing) => Seq(LakedexScanExec(output, read, bucketing))
    case DataFileScan(output, read) => Seq(LakedexFileScanExec(output, read))
    case BucketUnion(left, right) => Seq(LakedexBucketUnionExec(planLater(left), planLater(right)))
    case _ => Nil
  }
}

private[lakedex] sealed trait CountingScan extends LeafExecNode {
  protected def counter(name: String): SQLMetric = SQLMetrics.createMetric(sparkContext, name)

  /** Shows what the driver knows beforehand. */
  protected def show(known: (String, Long)*): Unit = {
    for ((name, value) <- known) metrics(name).set(value)
    SQLMetrics.postDriverMetricUpdates(sparkContext, sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY),
      known.map(metric => metrics(metric._1)))
  }

  protected def counted[A: ClassTag](items: RDD[A])(rowsIn: A => Int): RDD[A] = {
    val count = metrics("numOutputRows")
    items.map { item =>
      count += rowsIn(item)
      item
    }
  }
}

private[lakedex] final case class LakedexScanExec(output: Seq[Attribute], @transient read: EntryRead,
    bucketing: Option[Bucketing])
    extends CountingScan {
  override def nodeName: String = s"LakedexScan ${Option(read).fold("")(_.plan.indexes.mkString(", "))}"

  override def simpleString(maxFields: Int): String =
    s"LakedexScan ${output.mkString("[", ", ", "]")} $read${bucketing.fold("")(", buckets: " + _.buckets)}"

  override lazy val metrics: Map[String, SQLMetric] = Map(
    "numOutputRows" -> counter("number of output rows"),
    "indexFiles" -> counter("number of index files"),
    "dataFiles" -> counter("number of data files to read"),
    "indexBytes" -> SQLMetrics.createSizeMetric(sparkContext, "size of index pages read")
  )

  override def outputPartitioning: Partitioning =
    bucketing.fold(super.outputPartitioning)(by => HashPartitioning(by.keys.map(output), by.buckets))

  override def outputOrdering: Seq[SortOrder] =
    bucketing.filter(_.isSorted).toList.flatMap(_.keys).map(key => SortOrder(output(key), Ascending))

  /** Before 4.1.4, a union of batches may claim its inputs' partitioning without keeping it. */
  override val supportsColumnar: Boolean =
    Option(read).exists(_.isFlat) && !(bucketing.isDefined && SPARK_VERSION.matches("""4\.1\.[0-3](\D.*)?"""))
  override def vectorTypes: Option[Seq[String]] = Some(output.map(_ => classOf[PrimitiveVector].getName))

  override protected def doExecute(): RDD[InternalRow] = counted(entries(_.rowsOf(_, _)))(_ => 1)

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val batches = entries((decoder, block, wanted) => Iterator(decoder.batchOf(block, wanted)).filter(_.numRows > 0))
    counted(batches)(_.numRows)
  }

  private def entries[A: ClassTag](decode: (EntryDecoder, Block, Wanted) => Iterator[A]): RDD[A] = {
    val sketchBytes = if (read.plan.entries.isEmpty) read.plan.bytes - read.plan.files.map(_.bytes).sum else 0L
    show("indexFiles" -> read.plan.indexFiles.size, "dataFiles" -> read.plan.files.size, "indexBytes" -> sketchBytes)
    new EntryRDD(session, read.entries, read.plan.columns, read.types, withPointers = false, bucketing,
      Some(metrics("indexBytes")))(decode)
  }
}

private[lakedex] final case class LakedexFileScanExec(output: Seq[Attribute], @transient read: FileRead)
    extends CountingScan {
  override lazy val metrics: Map[String, SQLMetric] = Map(
    "numOutputRows" -> counter("number of output rows"),
    "numFiles" -> counter("number of files read"),
    "filesSize" -> SQLMetrics.createSizeMetric(sparkContext, "size of files read")
  )

  override protected def doExecute(): RDD[InternalRow] = {
    show("numFiles" -> read.files.size,
      "filesSize" -> read.fetch.fold(read.files.map(_.bytes).sum)(_._1.portions.map(_.work).sum))
    counted(new FileRDD(session, read, withPointers = false))(_ => 1)
  }
}

private[lakedex] final case class LakedexBucketUnionExec(left: SparkPlan, right: SparkPlan) extends BinaryExecNode {
  override def output: Seq[Attribute] = left.output
  override def outputPartitioning: Partitioning = left.outputPartitioning

  override protected def doExecute(): RDD[InternalRow] = {
    val (indexed, shuffled) = (left.execute(), right.execute())
    // Adaptive execution replaces a shuffle that turns out empty.
    val isGone = shuffled.getNumPartitions != indexed.getNumPartitions && shuffled.isEmpty()
    if (isGone) indexed else indexed.zipPartitions(shuffled)(_ ++ _)
  }

  override protected def withNewChildrenInternal(newLeft: SparkPlan, newRight: SparkPlan): SparkPlan =
    copy(newLeft, newRight)
}
