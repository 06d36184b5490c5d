package lakedex.spark.narrow

import java.io.Closeable

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.TaskContext
import org.apache.spark.paths.SparkPath
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.execution.vectorized.WritableColumnVector
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.sources.Filter
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.sql.vectorized.ColumnarBatch

import lakedex.spark.source.{MemoryFileSystem, Rows}

/** Narrows Spark's scan of a Delta table or of plain files. */
private[lakedex] object NarrowedFiles {

  /** A file's wanted rows travel to its task under this name, as its deletion vector does under another. */
  final val Wanted = "lakedex_rows"

  def of(scan: FileSourceScanExec, narrowing: Narrowing): FileSourceScanExec = {
    val relation = scan.relation
    val format = relation.fileFormat match {
      case parquet: ParquetFileFormat => new ExcerptFormat(parquet)
      case other => other
    }
    val files = new LakedexFileIndex(relation.location, narrowing, scan.requiredSchema.map(c => ReadColumn(-1, c.name)))
    scan.copy(relation = relation.copy(location = files, fileFormat = format)(relation.sparkSession))
  }
}

/** Spark lists the files once the scan runs. */
private final class LakedexFileIndex(all: FileIndex, narrowing: Narrowing, columns: Seq[ReadColumn]) extends FileIndex {
  override def rootPaths: Seq[Path] = all.rootPaths
  override def partitionSchema: StructType = all.partitionSchema
  override def inputFiles: Array[String] = all.inputFiles
  override def sizeInBytes: Long = all.sizeInBytes
  override def refresh(): Unit = all.refresh()

  override def listFiles(partitionFilters: Seq[Expression], dataFilters: Seq[Expression]): Seq[PartitionDirectory] = {
    val folders = all.listFiles(partitionFilters, dataFilters).toVector
    val paths = folders.flatMap(_.files).map(_.getPath.toString)
    narrowing(columns, paths).map(paths.zip(_).toMap).fold(folders) { needs =>
      folders.map { folder =>
        folder.copy(files = folder.files.flatMap { file =>
          needs(file.getPath.toString) match {
            case Need.All => Some(file)
            case Need.NoRow => None
            case rows: WantedRows => Some(file.copy(metadata = file.metadata + (NarrowedFiles.Wanted -> rows)))
          }
        })
      }.filter(_.files.nonEmpty)
    }
  }
}

/** Has the table's own reader read excerpts in a file's place. */
private final class ExcerptFormat(own: ParquetFileFormat) extends ParquetFileFormat {
  override def metadataSchemaFields: Seq[StructField] = own.metadataSchemaFields
  override def fileConstantMetadataExtractors: Map[String, PartitionedFile => Any] = own.fileConstantMetadataExtractors
  override def supportBatch(spark: SparkSession, schema: StructType): Boolean = own.supportBatch(spark, schema)

  override def isSplitable(spark: SparkSession, options: Map[String, String], path: Path): Boolean =
    own.isSplitable(spark, options, path)

  override def vectorTypes(required: StructType, partitions: StructType, conf: SQLConf): Option[Seq[String]] =
    own.vectorTypes(required, partitions, conf)

  override def buildReaderWithPartitionValues(spark: SparkSession, stored: StructType, partitions: StructType,
      required: StructType, filters: Seq[Filter], options: Map[String, String], conf: Configuration)
      : PartitionedFile => Iterator[InternalRow] = {
    MemoryFileSystem.register(conf)
    val read = own.buildReaderWithPartitionValues(spark, stored, partitions, required, filters, options, conf)
    new ExcerptReader(read, StructType(required ++ partitions))
  }
}

/** What passes for a row here may be a batch. */
private final class ExcerptReader(read: PartitionedFile => Iterator[InternalRow], schema: StructType)
    extends (PartitionedFile => Iterator[InternalRow]) with Serializable {
  private val positionColumns = Seq(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME, "__delta_internal_row_index")
    .map(schema.fieldNames.indexOf(_)).filter(_ >= 0)

  override def apply(split: PartitionedFile): Iterator[InternalRow] =
    split.otherConstantMetadataColumnValues.get(NarrowedFiles.Wanted) match {
      // The first split stands for all of its file.
      case Some(_) if split.start > 0 => Iterator.empty
      case Some(wanted: WantedRows) =>
        wanted.excerpts().fold(read(split.copy(length = split.fileSize))) { excerpts =>
          var open = Rows[Any](Iterator.empty)
          def close(): Unit = {
            open.close()
            open = Rows(Iterator.empty)
          }
          TaskContext.get().addTaskCompletionListener[Unit](_ => close())
          val rows = excerpts.iterator.flatMap { excerpt =>
            close()
            open = rowsOf(split, excerpt)
            open
          }
          (rows ++ { close(); Iterator.empty }).asInstanceOf[Iterator[InternalRow]]
        }
      case _ => read(split)
    }

  /** Without the file's deletion vector, whose rows are not among these. */
  private def rowsOf(
      split: PartitionedFile, excerpt: Excerpt): Rows[Any] = MemoryFileSystem.lend(excerpt.bytes) { path =>
    val size = excerpt.bytes.length.toLong
    val rows: Iterator[Any] =
      read(PartitionedFile(split.partitionValues, SparkPath.fromPath(path), 0, size, fileSize = size))
    lazy val project = UnsafeProjection.create(schema)
    val placed = if (positionColumns.isEmpty) rows
    else rows.map {
      case batch: ColumnarBatch =>
        for (column <- positionColumns; row <- 0 until batch.numRows) {
          val vector = batch.column(column).asInstanceOf[WritableColumnVector]
          vector.putLong(row, excerpt.positionOf(vector.getLong(row)))
        }
        batch
      case any =>
        val row = any match {
          case writable: UnsafeRow => writable
          case other => project(other.asInstanceOf[InternalRow])
        }
        for (column <- positionColumns) row.setLong(column, excerpt.positionOf(row.getLong(column)))
        row
    }
    Rows(placed, () => Some(rows).collect { case source: Closeable => source.close() })
  }
}
