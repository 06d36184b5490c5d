package lakedex.spark.source

import java.io.BufferedInputStream
import java.util.Collections

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.FileStatus
import org.apache.parquet.format.converter.ParquetMetadataConverter
import org.apache.parquet.format.{FileMetaData, Util}
import org.apache.parquet.schema.MessageType
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter
import org.apache.spark.sql.types.{NullType, StructField, StructType}
import org.apache.spark.sql.{AnalysisException, SparkSession}

import lakedex.spark.core.{DataFile, Failures, Field, HadoopPaths, In, Out}

/** What the core needs to know of single files that it cannot read itself. */
private[lakedex] object FileDescriptions {

  /** Its columns, and for Parquet the number of its rows. */
  def describe(spark: SparkSession, conf: Configuration, file: DataFile, reading: String, out: Out): Unit = {
    def write(schema: StructType) = out.list(schema)(column => Field.named(column.name, column.dataType).write(out))
    if (file.format == "parquet") {
      val footer = footerOf(conf, file, skipsRowGroups = true).setRow_groups(Collections.emptyList())
      val schema = new ParquetMetadataConverter().fromParquetMetadata(footer).getFileMetaData.getSchema
      val converter = new ParquetToSparkSchemaConverter(spark.sessionState.conf)
      val columns = (0 until schema.getFieldCount).map(schema.getType).map { column =>
        try converter.convert(new MessageType("file", column)).head
        catch { case _: AnalysisException => StructField(column.getName, NullType) }
      }
      write(StructType(columns)).varint(footer.num_rows)
    } else write(Reading.parse(reading).fold(schemaOf(spark, conf, file))(_.schema))
  }

  /** Of an ORC or Avro file. */
  def schemaOf(spark: SparkSession, conf: Configuration, file: DataFile): StructType = {
    val status = new FileStatus(file.bytes, false, 1, 0, 0, HadoopPaths.toHadoop(file.path, conf))
    FormatReader.formatNamed(spark, file.format).inferSchema(spark, Map("mergeSchema" -> "false"), Seq(status))
      .getOrElse(throw Failures.exceptionOf(Failures.Corrupt, "it has no columns"))
  }

  /** For each row group of a Parquet file: its rows, and a column's bytes before and after compression. */
  def columnBytes(conf: Configuration, file: DataFile, column: String, out: Out): Unit =
    footerOf(conf, file, skipsRowGroups = false).row_groups.forEach { group =>
      val chunks = (0 until group.columns.size).map(group.columns.get(_).meta_data)
        .filter(_.path_in_schema.get(0).equalsIgnoreCase(column))
      out.varint(group.num_rows).varint(chunks.map(_.total_uncompressed_size).sum)
        .varint(chunks.map(_.total_compressed_size).sum)
    }

  private def footerOf(conf: Configuration, file: DataFile, skipsRowGroups: Boolean): FileMetaData = {
    val path = HadoopPaths.toHadoop(file.path, conf)
    val stream = HadoopPaths.fileSystemOf(path, conf).open(path)
    try {
      val tail = new Array[Byte](8)
      if (file.bytes >= tail.length) stream.readFully(file.bytes - tail.length, tail)
      if (new String(tail, 4, 4, "ASCII") != "PAR1") throw Failures.exceptionOf(Failures.Corrupt, "it is not Parquet")
      stream.seek(file.bytes - tail.length - new In(tail).fixed32())
      Util.readFileMetaData(new BufferedInputStream(stream, 1 << 16), skipsRowGroups)
    } finally stream.close()
  }

  /** The rows of a Delta checkpoint. */
  def asJson(spark: SparkSession, conf: Configuration, path: String, columns: Seq[Field]): Iterator[String] = {
    val lines = spark.read.schema(StructType(columns.map(column => StructField(column.name, column.dataType))))
      .options(Map("__globPaths__" -> "false", "ignoreCorruptFiles" -> "false", "ignoreMissingFiles" -> "false"))
      .parquet(HadoopPaths.toHadoop(path, conf).toString).toJSON.toLocalIterator()
    Iterator.continually(lines).takeWhile(_.hasNext).map(_.next())
  }
}
