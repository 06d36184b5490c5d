package lakedex.spark.build

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, AttributeReference}
import org.apache.spark.sql.execution.{RDDScanExec, SQLExecution, SparkPlan}
import org.apache.spark.sql.types.{IntegerType, LongType}

import lakedex.spark.UnsupportedException
import lakedex.spark.core.{Column, DataFile, In}
import lakedex.spark.exec.{Entries, EntryRDD, EntryTask, FileRDD, FileRead}
import lakedex.spark.source.{FormatReader, IcebergFiles, Reading}

/** The entries that maintenance reads, from data files or from runs: the columns, a file's number, and a position.
  *
  * @param rows about how many there are
  * @param from the runs, or else the data files
  */
private[lakedex] final class EntrySource(val spark: SparkSession, val rows: Long, val columns: Seq[Column],
    val from: Either[Entries, FileRead]) {
  val values: Seq[Attribute] = columns.map(column => AttributeReference(column.field.name, column.field.dataType)())
  val pointer: Seq[Attribute] =
    Seq(AttributeReference("file", IntegerType)(), AttributeReference("position", LongType)())
  def output: Seq[Attribute] = values ++ pointer

  /** @param inWholeFiles whether all rows of a data file must be in one partition
    * @param tasks the partitions in which to read the runs
    */
  def scan(inWholeFiles: Boolean = false, tasks: Option[Vector[EntryTask]] = None): SparkPlan = {
    val entries = from.fold[RDD[InternalRow]](
      new EntryRDD(spark, _, columns, columns.map(_.field.dataType), withPointers = true, tasks = tasks)(_.rowsOf(_,
          _)),
      new FileRDD(spark, _, withPointers = true, inWholeFiles)
    )
    RDDScanExec(output, entries, "lakedex entries")
  }

  /** Runs jobs on the entries, under the session's settings. */
  def run[A](inWholeFiles: Boolean = false)(jobs: SparkPlan => A): A = {
    val entries = scan(inWholeFiles)
    EntrySource.withSettingsOf(entries)(jobs(entries))
  }
}

private[lakedex] object EntrySource {
  def withSettingsOf[A](scan: SparkPlan)(jobs: => A): A = SQLExecution.withSQLConfPropagated(scan.session)(jobs)

  def read(spark: SparkSession, in: In, icebergAt: String => IcebergFiles): EntrySource = {
    val rows = in.varint()
    val columns = in.list(Column.read(in))
    val from = if (in.flag()) Left(Entries.read(in))
    else {
      val (format, reading, files) = (in.text(), Reading.parse(in.text()), in.list(DataFile.read(in)))
      val reader = format match {
        case "iceberg" => icebergAt(files.head.path).reader(spark, Column.fieldsFor(columns))
        case "hudi" => throw new UnsupportedException("lakedex on Spark does not support Hudi tables. Use DuckDB.")
        case _ => FormatReader(spark, files, Column.fieldsFor(columns), reading)
      }
      Right(new FileRead(files, Nil, reader, columns.map(_.in(reader.fields))))
    }
    new EntrySource(spark, rows, columns, from)
  }
}
