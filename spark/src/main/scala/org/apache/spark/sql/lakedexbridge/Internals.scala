package org.apache.spark.sql.lakedexbridge

import org.apache.spark.deploy.SparkHadoopUtil
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.{LogicalPlan, Project}
import org.apache.spark.sql.connector.write.RowLevelOperationTable
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.execution.datasources.v2.{DataSourceV2Relation, V2ScanRelationPushDown}
import org.apache.spark.sql.execution.datasources.{DataSourceStrategy, PruneFileSourcePartitions}
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.{SparkSession, SparkSessionExtensions}
import org.apache.spark.util.Utils
import org.apache.spark.{SparkContext, TaskContext}

/** What lakedex needs of Spark that is visible only in this package. It is not an API. */
object Internals {
  def asSourceFilter(condition: Expression): Option[Filter] = DataSourceStrategy.translateFilter(condition, true)

  /** The size by which Spark would judge this scan for a broadcast. */
  def estimatedSize(scan: LogicalPlan): BigInt = {
    // A write validates its commit by the scan that was built for it, so no other may be.
    val reading = scan.transformUpWithSubqueries { case relation: DataSourceV2Relation =>
      asReading(relation).getOrElse(relation)
    }
    PruneFileSourcePartitions(V2ScanRelationPushDown(reading)).stats.sizeInBytes
  }

  /** The same scan of the table itself, if this one is that of DELETE, UPDATE or MERGE. */
  def asReading(target: DataSourceV2Relation): Option[DataSourceV2Relation] =
    Some(target.table).collect { case operation: RowLevelOperationTable => target.copy(table = operation.table) }

  /** Plans a part of a plan that the optimizer is at work on. */
  def executionOf(spark: SparkSession, part: LogicalPlan): QueryExecution = {
    val whole = Project(part.output, part)
    whole.setAnalyzed()
    spark.sessionState.executePlan(whole)
  }

  def sameType(one: DataType, other: DataType): Boolean = DataType.equalsIgnoreCaseAndNullability(one, other)

  def humanBytes(bytes: Long): String = Utils.bytesToString(bytes)
  def awaitListeners(context: SparkContext): Unit = context.listenerBus.waitUntilEmpty()
  def countInput(task: TaskContext, bytes: Long): Unit = task.taskMetrics().inputMetrics.incBytesRead(bytes)

  /** Counts what the task's thread reads from now on, through Hadoop, as its input. */
  def countHadoopInput(task: TaskContext): Unit = {
    val bytesRead = SparkHadoopUtil.get.getFSBytesReadOnThreadCallback()
    task.addTaskCompletionListener[Unit](_ => countInput(task, bytesRead()))
  }

  /** Spark 4 has them on a subclass that Spark 3 lacks. */
  def extensionsOf(spark: SparkSession): SparkSessionExtensions =
    spark.getClass.getMethod("extensions").invoke(spark).asInstanceOf[SparkSessionExtensions]
}
