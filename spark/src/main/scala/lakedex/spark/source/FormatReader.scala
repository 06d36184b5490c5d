package lakedex.spark.source

import java.io.Closeable

import scala.util.control.NonFatal

import org.apache.hadoop.fs.Path
import org.apache.spark.SparkThrowable
import org.apache.spark.paths.SparkPath
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2
import org.apache.spark.sql.execution.datasources.{DataSource, FileFormat, PartitionedFile}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{MetadataBuilder, StructField, StructType}

import lakedex.spark.core.{DataFile, Failures, Field, Schemes}

/** Reads the files of Delta tables, and plain ones, with Spark's own FileFormat. */
private[lakedex] final class FormatReader private (val fields: Seq[Field], partitionColumns: Seq[Field],
    schemes: Schemes, readerOf: DataFile => PartitionedFile => Iterator[InternalRow])
    extends FileReader {

  override def givesPositions: Boolean = false

  override def open(file: DataFile, start: Long, length: Long): Rows[InternalRow] =
    open(file, schemes.toHadoop(file.path), start, length, file.bytes)

  override def openExcerpt(file: DataFile, excerpt: Array[Byte]): Rows[InternalRow] =
    MemoryFileSystem.lend(excerpt)(open(file, _, 0, excerpt.length.toLong, excerpt.length.toLong))

  private def open(file: DataFile, path: Path, start: Long, length: Long, size: Long): Rows[InternalRow] = {
    val values = InternalRow.fromSeq(partitionColumns.map(column => column.valueOf(file.constants(column.id))))
    val rows =
      try readerOf(file)(PartitionedFile(values, SparkPath.fromPath(path), start, length, fileSize = size))
      catch { case NonFatal(cause) => throw unreadable(file, cause) }
    val explained = new Iterator[InternalRow] {
      override def hasNext: Boolean =
        try rows.hasNext
        catch { case NonFatal(cause) => throw unreadable(file, cause) }

      override def next(): InternalRow =
        try rows.next()
        catch { case NonFatal(cause) => throw unreadable(file, cause) }
    }
    rows match {
      case source: Closeable => Rows(explained, source)
      case _ => Rows(explained)
    }
  }

  private def unreadable(file: DataFile, failure: Throwable): Throwable = {
    val cause = Failures.summary(failure)
    val message = failure match {
      case spark: SparkThrowable if String.valueOf(spark.getMessage).contains("MALFORMED_") =>
        s"The file '${file.path}' has a malformed record: $cause. Correct the file, or index a DataFrame whose " +
          "schema and options fit it. With FAILFAST, JSON's multiLine, or without JSON's partial results, all must."
      case partly: PartlyMalformed =>
        s"The file '${file.path}' has a malformed record, whose values depend on the columns that a query reads: " +
          s"${partly.getMessage}. Correct the file."
      case _ => s"Cannot read '${file.path}': $cause"
    }
    Failures.exceptionOf(Failures.Storage, message).initCause(failure)
  }
}

private[lakedex] object FormatReader {
  def apply(spark: SparkSession, files: Seq[DataFile], fields: Seq[Field], reading: Option[Reading]): FormatReader = {
    val (partitionColumns, stored) = fields.partition(field => files.head.constants.contains(field.id))
    val wanted = StructType(stored.map(asStored))
    val malformed = reading.map(new Malformed(files.head.format, _, wanted, spark.sessionState.conf))
    val (options, partitions) =
      (malformed.fold(Map.empty[String, String])(_.options), StructType(partitionColumns.map(asStored)))
    val conf = spark.sessionState.newHadoopConfWithOptions(options)
    conf.setBoolean(SQLConf.PARQUET_FIELD_ID_READ_ENABLED.key, true)
    conf.setBoolean(SQLConf.IGNORE_MISSING_PARQUET_FIELD_ID.key, true)
    conf.setBoolean(SQLConf.IGNORE_CORRUPT_FILES.key, false)
    MemoryFileSystem.register(conf)
    // Avro takes its rebase mode from the thread's session, which may be another.
    def readerFor(inFile: StructType) = SQLConf.withExistingConf(spark.sessionState.conf) {
      formatNamed(spark, files.head.format).buildReaderWithPartitionValues(spark,
        inFile, partitions, malformed.fold(wanted)(_.asked), Nil,
        options + (FileFormat.OPTION_RETURNING_BATCH -> "false"), conf)
    }
    val readerOf: DataFile => PartitionedFile => Iterator[InternalRow] = if (files.head.format == "orc") {
      // Spark may match ORC's columns with the given schema by position, so each file is read with its own.
      val readers = files.groupBy(FileDescriptions.schemaOf(spark, conf, _)).flatMap { case (inFile, alike) =>
        val read = readerFor(withColumns(inFile, wanted))
        alike.map(_.path -> read)
      }
      file => readers(file.path)
    } else {
      val plain = readerFor(malformed.fold(wanted)(_.inFile))
      val read = malformed.map(_.check(partitions)).fold(plain)(plain.andThen)
      _ => read
    }
    new FormatReader(stored ++ partitionColumns, partitionColumns, Schemes(conf), readerOf)
  }

  /** Puts each wanted column in the place of its namesake, or else at the end. */
  private def withColumns(inFile: StructType, wanted: StructType): StructType = {
    val placed = inFile.map(column => wanted.find(_.name.equalsIgnoreCase(column.name)).getOrElse(column))
    StructType(placed ++ wanted.filterNot(placed.contains))
  }

  def formatNamed(spark: SparkSession, name: String): FileFormat = {
    def make(kind: Class[_]): FileFormat = kind.getConstructor().newInstance() match {
      case newer: FileDataSourceV2 => make(newer.fallbackFileFormat)
      case format => format.asInstanceOf[FileFormat]
    }
    make(DataSource.lookupDataSource(name, spark.sessionState.conf))
  }

  /** By its physical name, or with Delta's column mapping mode `id` by that. */
  private def asStored(field: Field): StructField = {
    val metadata = new MetadataBuilder
    if (field.id >= 0) metadata.putLong("parquet.field.id", field.id)
    StructField(field.mappedNames.headOption.getOrElse(s"field_${field.id}"), field.typeWith(asStored),
      metadata = metadata.build())
  }
}
