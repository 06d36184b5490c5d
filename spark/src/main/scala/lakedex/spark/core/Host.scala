package lakedex.spark.core

import java.nio.charset.StandardCharsets.UTF_8
import java.time.ZoneOffset
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.atomic.AtomicInteger

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
import org.apache.spark.sql.catalyst.util.DateTimeUtils

import lakedex.spark.build.{Digests, EntrySource, Exchange, RunBuilder, Samples, Sketches, Spread}
import lakedex.spark.plan.Conditions
import lakedex.spark.source.{FileDescriptions, IcebergFiles, Rows, Sources}

/** Answers the core's questions on the driver: see src/jni/engine.h. */
private[lakedex] final class Host(spark: SparkSession, home: String, table: Option[IcebergFiles], isQuery: Boolean)
    extends Answerer {
  private lazy val hadoopConf = spark.sessionState.newHadoopConf()
  private lazy val store = new HadoopStore(hadoopConf, home, backsOff = isQuery)
  private lazy val zone = DateTimeUtils.getZoneId(spark.sessionState.conf.sessionLocalTimeZone).normalized
  private val cursors = new ConcurrentHashMap[Int, Rows[Out => Any]]
  private val exchanges = new ConcurrentHashMap[Int, Exchange]
  private val lastNumber = new AtomicInteger

  /** The Iceberg tables that the call has met, the latest first. */
  @volatile private var tables = table.toList

  def close(): Unit = {
    cursors.values.forEach(_.close())
    exchanges.values.forEach(_.release())
  }

  override protected def adoptThread(): Unit = SparkSession.setActiveSession(spark)

  override protected def dispatch(question: String, in: In, out: Out): Any = question match {
    case "time_zone" => out.text(if (zone == ZoneOffset.UTC) "UTC" else zone.getId)
    case "instant_of" => out.zigzag(DateTimeUtils.convertTz(in.zigzag(), zone, ZoneOffset.UTC))
    case "local_time_of" => out.zigzag(DateTimeUtils.convertTz(in.zigzag(), ZoneOffset.UTC, zone))
    case "show" =>
      val field = Field.read(in)
      val text =
        Literal(field.valueOf(Scalars.read(in)), field.dataType).toString.take(Host.LongestLabel).getBytes(UTF_8)
      out.raw(text, 0, text.length)
    case "store" =>
      val (action, path) = (in.text(), in.text())
      if (!ownerOf(path).exists(_.answer(action, path, in, out))) store.answer(action, path, in, out)
    case "find_in_catalog" =>
      val source = Sources.icebergNamed(spark, in.text())
      tables = source.files.toList ++ tables
      out.text(source.metadataPath)
    case "describe" => FileDescriptions.describe(spark, hadoopConf, DataFile.read(in), in.text(), out)
    case "column_bytes" => FileDescriptions.columnBytes(hadoopConf, DataFile.read(in), in.text(), out)
    case "read_as_json" =>
      val lines = FileDescriptions.asJson(spark, hadoopConf, in.text(), in.list(Field.read(in)))
      open(Rows(lines.map(line => (_: Out).text(line))), out)
    case "read_rows" => open(scalarsOf(DataFile.read(in), in.list(Column.atEndOf(Field.read(in)))), out)
    case "next" =>
      val items = cursors.get(in.int())
      while (out.size < Host.BatchBytes && items.hasNext) items.next()(out)
    case "parse_predicate" => Conditions.parse(spark, in.text(), in.list(Field.read(in)), out)
    case "write_sorted" => new RunBuilder(entries(in), in).write(out)
    case "exchange_scatter" =>
      val number = lastNumber.incrementAndGet()
      exchanges.put(number, new Exchange(spark, in.bytes(), in.int(), in.optional(entries(in))))
      out.varint(number)
    case "exchange_notes" => exchanges.get(in.int()).writeNotes(out)
    case "exchange_gather" => exchanges.get(in.int()).gather(in.text(), in.bytes(), out)
    case "spread" => Spread.write(spark, Worker(spark, ownerOf(in.text()), isRemote = true, backsOff = false), in, out)
    case "digests" => Digests.write(entries(in), out)
    case "sample" => Samples.write(in.bytes(), entries(in), out)
    case "sketch" => Sketches.write(entries(in), in, out)
  }

  private def ownerOf(path: String): Option[IcebergFiles] =
    tables.find(files => !path.startsWith(home + "/") && (isQuery || files.holds(path)))

  private def icebergAt(path: String): IcebergFiles =
    tables.find(_.holds(path)).orElse(tables.headOption).getOrElse(IcebergFiles.overHadoop(hadoopConf))

  private def entries(in: In): EntrySource = EntrySource.read(spark, in, icebergAt)

  private def open(items: Rows[Out => Any], out: Out): Unit = {
    val id = lastNumber.incrementAndGet()
    cursors.put(id, items)
    out.varint(id)
  }

  private def scalarsOf(file: DataFile, columns: Seq[Column]): Rows[Out => Any] = {
    val reader = icebergAt(file.path).readerOnDriver(Column.fieldsFor(columns))
    val values: Seq[(Expression, Boolean)] = columns.map(column => (column.in(reader.fields), column.field.isUuid))
    val rows = reader.open(file, 0, file.bytes)
    Rows(
      rows.map(row =>
        (out: Out) => for ((value, isUuid) <- values) Scalars.write(Scalars.of(value.eval(row), isUuid), out)),
      rows)
  }
}

private[lakedex] object Host {
  private final val BatchBytes = 1 << 20
  private final val LongestLabel = 40
}
