package lakedex.spark.narrow

import org.apache.iceberg.{FileScanTask, MetadataColumns}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.expressions.NamedReference
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.execution.lakedexbridge.Batcher
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

import lakedex.spark.exec.Tasks
import lakedex.spark.plan.IndexRule
import lakedex.spark.source.{IcebergScan, Rows}

/** Reads less than Iceberg's scan would. A write keeps that scan, and validates its commit by it. */
private[lakedex] final class NarrowedIcebergScan private (own: IcebergScan, narrowing: Narrowing)
    extends Scan with Batch with SupportsReportStatistics with SupportsRuntimeV2Filtering {
  private val spark = narrowing.spark
  private val filterable = own.forSpark.asInstanceOf[SupportsRuntimeV2Filtering]
  private val ownReaders = own.forSpark.toBatch.createReaderFactory()
  private val isColumnar = ownReaders.supportColumnarReads(ExcerptPartition(Nil, null))
  private val readers = new Readers(ownReaders, if (isColumnar) Some(new Batcher(readSchema)) else None)

  override def readSchema: StructType = own.forSpark.readSchema
  override def description: String = s"LakedexNarrowed ${own.forSpark.description}"
  override def supportedCustomMetrics: Array[CustomMetric] = own.forSpark.supportedCustomMetrics
  override def reportDriverMetrics: Array[CustomTaskMetric] = own.forSpark.reportDriverMetrics
  override def estimateStatistics: Statistics = own.forSpark.asInstanceOf[SupportsReportStatistics].estimateStatistics
  override def filterAttributes: Array[NamedReference] = filterable.filterAttributes
  override def filter(predicates: Array[Predicate]): Unit = filterable.filter(predicates)
  override def toBatch: Batch = this
  override def createReaderFactory: PartitionReaderFactory = readers

  /** Otherwise Spark would ask for the partitions while it plans, before the keys are known. */
  override def columnarSupportMode: Scan.ColumnarSupportMode =
    if (isColumnar) Scan.ColumnarSupportMode.SUPPORTED else Scan.ColumnarSupportMode.UNSUPPORTED

  override def planInputPartitions: Array[InputPartition] = {
    val tasks = own.tasks
    val columns = IcebergExcerpts.columnsOf(own.scan.schema).map(column => ReadColumn(column.fieldId, column.name))
    narrowing(columns, tasks.map(_.file.location))
      .flatMap(needs => IndexRule.guarded(None)(Some(partitionsOf(tasks.zip(needs)))))
      .getOrElse(own.forSpark.toBatch.planInputPartitions())
  }

  private def partitionsOf(needs: Seq[(FileScanTask, Need)]): Array[InputPartition] = {
    val whole = needs.collect { case (task, Need.All) => task }
    val fetched = needs.collect { case (task, rows: WantedRows) => (task, rows) }
    lazy val excerpts = new IcebergExcerpts(own.scan, fetched.map(_._1), narrowing.source.files.get.ioForTasks(spark))
    val groups = Tasks.pack(spark, fetched, leastBytes = 32 << 20) { case (task, rows) =>
      math.min(task.length, rows.count * NarrowedIcebergScan.PagesOfRow)
    }
    (if (whole.isEmpty) Array.empty[InputPartition] else own.batchOf(whole).planInputPartitions()) ++
      groups.map(ExcerptPartition(_, excerpts))
  }
}

private[lakedex] object NarrowedIcebergScan {
  private final val PagesOfRow = 2L << 20

  /** A scan with the column _deleted wants the rows that indexes leave out. */
  def of(built: Scan, narrowing: Narrowing): Option[Scan] = IcebergScan.of(built).filter { own =>
    Option(own.scan.snapshot).exists(_.snapshotId == narrowing.snapshotId) &&
    own.scan.schema.findField(MetadataColumns.IS_DELETED.fieldId) == null
  }.map(new NarrowedIcebergScan(_, narrowing))
}

private final case class ExcerptPartition(files: Seq[(FileScanTask, WantedRows)], excerpts: IcebergExcerpts)
    extends InputPartition

private final class Readers(own: PartitionReaderFactory, batcher: Option[Batcher]) extends PartitionReaderFactory {
  override def supportColumnarReads(partition: InputPartition): Boolean = batcher.isDefined

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] = partition match {
    case ExcerptPartition(files, excerpts) => readerOf(excerpts.read(files))
    case _ => own.createReader(partition)
  }

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] = partition match {
    case ExcerptPartition(files, excerpts) =>
      val rows = excerpts.read(files)
      readerOf(Rows(batcher.get.batchesOf(rows), rows))
    case _ => own.createColumnarReader(partition)
  }

  private def readerOf[A](items: Rows[A]): PartitionReader[A] = new PartitionReader[A] {
    private var current: A = _

    override def next(): Boolean = items.hasNext && { current = items.next(); true }
    override def get(): A = current
    override def close(): Unit = items.close()
  }
}
