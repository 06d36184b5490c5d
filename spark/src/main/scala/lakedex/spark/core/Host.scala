package lakedex.spark.core

import java.nio.charset.StandardCharsets.UTF_8
import java.security.PrivilegedAction
import java.time.ZoneOffset
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.atomic.AtomicInteger

import org.apache.hadoop.security.UserGroupInformation
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}
import org.apache.spark.sql.catalyst.util.DateTimeUtils

import lakedex.spark.build.{Digests, EntrySource, RunBuilder, Samples, Sketches}
import lakedex.spark.plan.Conditions
import lakedex.spark.source.{FileDescriptions, IcebergFiles, Rows, Sources}

/** Answers the core's questions during one call, on any of its threads: see src/jni/engine.h. */
private[lakedex] final class Host(spark: SparkSession, home: String, table: Option[IcebergFiles], isQuery: Boolean) {
  private val caller = Thread.currentThread
  private val user = UserGroupInformation.getCurrentUser
  private lazy val hadoopConf = spark.sessionState.newHadoopConf()
  private lazy val store = new HadoopStore(hadoopConf, home, backsOff = isQuery)
  private lazy val zone = DateTimeUtils.getZoneId(spark.sessionState.conf.sessionLocalTimeZone).normalized
  private val cursors = new ConcurrentHashMap[Int, Rows[Out => Any]]
  private val cursorCount = new AtomicInteger

  /** The Iceberg tables that the call has met, the latest first. */
  @volatile private var tables = table.toList
  @volatile var lastFailure: Option[Throwable] = None

  def answer(question: Array[Byte]): Array[Byte] = asCaller {
    val out = new Out().byte(0)
    try {
      val in = new In(question)
      dispatch(in.text(), in, out)
      out.toArray
    } catch {
      // Nothing may unwind through the core.
      case failure: Throwable =>
        val kind = Failures.kindOf(Failures.own(failure))
        if (kind != Failures.NotFound) lastFailure = Some(failure)
        (kind + 1).toByte +: Failures.summary(failure).getBytes(UTF_8)
    }
  }

  def close(): Unit = cursors.values.forEach(_.close())

  private def asCaller(work: => Array[Byte]): Array[Byte] =
    if (Thread.currentThread eq caller) work
    else {
      Thread.currentThread.setContextClassLoader(caller.getContextClassLoader)
      SparkSession.setActiveSession(spark)
      user.doAs(new PrivilegedAction[Array[Byte]] { def run(): Array[Byte] = work })
    }

  private def dispatch(question: String, in: In, out: Out): Any = question match {
    case "check_interrupt" => if (caller.isInterrupted) throw new InterruptedException
    case "warn" => Core.warnOnce(in.text(), in.text())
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
      val own = tables.find(files => !path.startsWith(home + "/") && (isQuery || files.holds(path)))
      if (!own.exists(_.answer(action, path, in, out))) store.answer(action, path, in, out)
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
    case "digests" => Digests.write(entries(in), out)
    case "sample" => Samples.write(in.bytes(), entries(in), out)
    case "sketch" => Sketches.write(entries(in), in, out)
  }

  private def icebergAt(path: String): IcebergFiles =
    tables.find(_.holds(path)).orElse(tables.headOption).getOrElse(IcebergFiles.overHadoop(hadoopConf))

  private def entries(in: In): EntrySource = EntrySource.read(spark, in, icebergAt)

  private def open(items: Rows[Out => Any], out: Out): Unit = {
    val id = cursorCount.incrementAndGet()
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
