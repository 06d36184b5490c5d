package lakedex.spark.source

import java.util.Locale

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.delta.OptimisticTransaction
import org.apache.spark.sql.delta.files.{TahoeBatchFileIndex, TahoeFileIndex, TahoeLogFileIndex}
import org.apache.spark.sql.delta.stats.{PrepareDeltaScan, PreparedDeltaFileIndex}
import org.apache.spark.sql.execution.datasources.{HadoopFsRelation, LogicalRelation}

import lakedex.spark.core.{HadoopPaths, Out}
import lakedex.spark.plan.{Part, ScanPlan}

/** Delta's own rule pins a scan's snapshot and lists its files. It may run before lakedex's, or after. */
private[lakedex] final class DeltaSource(spark: SparkSession, relation: LogicalRelation, stored: HadoopFsRelation)
    extends Source {
  private val index = stored.location.asInstanceOf[TahoeFileIndex]
  private val prepared = Some(index).collect { case pinned: PreparedDeltaFileIndex => pinned.preparedScan }

  /** A command that changes the table has listed these files itself, and its transaction has noted that. */
  private val changed = Some(index).collect { case listed: TahoeBatchFileIndex => listed }
    .flatMap(listed => OptimisticTransaction.getActive().map(_.snapshot).filter(_ eq listed.snapshot))
  private lazy val snapshot =
    changed.getOrElse(prepared.fold(index.asInstanceOf[TahoeLogFileIndex].getSnapshot)(_.scannedSnapshot))

  def isPrepared: Boolean = prepared.isDefined
  def isChanged: Boolean = changed.isDefined

  override def tableId: String = index.metadata.id
  override def location: Location = Location(HadoopPaths.toCore(index.path), "delta")
  override def partitionColumns: Seq[String] = stored.partitionSchema.map(_.name)

  override def describe(parts: Seq[Part], out: Out): Unit = {
    if (!isChanged && OptimisticTransaction.getActive().isDefined)
      throw new Declined("The statement writes to a Delta table, whose transaction must see which files it reads.")
    if (snapshot.metadata.schema != index.metadata.schema)
      throw new Declined(s"The Delta table ${index.path} has changed its schema since the query was analyzed.")
    for (option <- stored.options.keys if option.toLowerCase(Locale.ROOT).endsWith("rebasemode"))
      throw new Declined(s"The Delta table ${index.path} is read with the option $option. Set that for the session.")
    out.text(tableId).text("delta").text(location.source).zigzag(snapshot.version)
  }

  override def scan(plan: ScanPlan, parts: Seq[Part], filters: Seq[Expression]): LogicalPlan = {
    val wanted = plan.scannedFiles.map(file => HadoopPaths.asS3(file.path)).toSet
    val listed = prepared.getOrElse(snapshot.filesForScan(filters)).files
    val (kept, others) = listed.partition(file => wanted(HadoopPaths.toCore(index.absolutePath(file.path))))
    // The core and Delta spell an absolute path each in their way, so a miss would not mean that the file is covered.
    if (others.exists(_.pathAsUri.isAbsolute) && kept.size < wanted.size)
      throw new Declined(s"The Delta table ${index.path} has files outside its folder that are not indexed.")
    val subset = new TahoeBatchFileIndex(spark, "lakedex", kept, index.deltaLog, index.path, snapshot)
    FileSource.scanOf(relation.copy(relation = stored.copy(location = subset)(stored.sparkSession)), parts, filters)
  }
}

private[lakedex] object DeltaSource {

  /** Gives all scans of one table in a query the same snapshot. */
  def prepare(spark: SparkSession, plan: LogicalPlan): LogicalPlan = new PrepareDeltaScan(spark).apply(plan)
}
