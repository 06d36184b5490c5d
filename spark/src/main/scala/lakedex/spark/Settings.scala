package lakedex.spark

import java.time.ZoneId
import java.util.Locale

import org.apache.spark.network.util.JavaUtils
import org.apache.spark.sql.SparkSession

import lakedex.spark.core.HadoopPaths

/** A session's `spark.lakedex.*` settings. */
private[lakedex] final class Settings(spark: SparkSession) {
  def home: String = {
    val chosen = text("home").orElse(spark.conf.getOption("spark.hyperspace.system.path"))
      .orElse(sys.env.get("LAKEDEX_HOME").filter(_.nonEmpty))
    HadoopPaths.qualified(chosen.getOrElse(spark.conf.get("spark.sql.warehouse.dir") + "/indexes"), spark)
  }

  def isEnabled(byDefault: Boolean): Boolean =
    !sys.env.get("LAKEDEX_ENABLED").contains("0") && parsed("enabled", "true or false")(_.toBoolean).getOrElse(
      byDefault)

  def force: Boolean = parsed("force", "true or false")(_.toBoolean).getOrElse(false)
  def only: Seq[String] = names("only")
  def exclude: Seq[String] = names("exclude")

  def allows(index: String): Boolean =
    !exclude.exists(_.equalsIgnoreCase(index)) && (only.isEmpty || only.exists(_.equalsIgnoreCase(index)))

  def cacheBytes: Long = parsed("cacheSize", "a size such as 1g")(JavaUtils.byteStringAsBytes).getOrElse(256L << 20)

  /** A build commits after so many rows, and each batch is a run. */
  def batchRows: Long = parsed("batchRows", "a positive number") { rows =>
    require(rows.toLong > 0)
    rows.toLong
  }.getOrElse(4000000000L)

  /** The driver leaves work on more index pages than this to the executors, leaf by leaf. */
  def driverPages: Long = parsed("driverPages", "0 or a positive number") { pages =>
    require(pages.toLong >= 0)
    pages.toLong
  }.getOrElse(500000L)

  /** All that decides how Spark shifts ancient dates and timestamps, besides the files themselves. */
  def calendar: String = {
    val modes = Seq("parquet.datetime", "parquet.int96", "avro.datetime")
      .map(kind => spark.conf.get(s"spark.sql.${kind}RebaseModeInRead").toUpperCase(Locale.ROOT))
    s"spark ${modes.mkString(" ")} ${ZoneId.systemDefault.normalized}"
  }

  private def text(name: String): Option[String] = spark.conf.getOption("spark.lakedex." + name).filter(_.nonEmpty)
  private def names(name: String): Seq[String] = text(name).toList.flatMap(_.split(',')).map(_.trim).filter(_.nonEmpty)

  private def parsed[A](name: String, expected: String)(parse: String => A): Option[A] = text(name).map { value =>
    try parse(value.trim)
    catch {
      case _: IllegalArgumentException =>
        throw new UsageException(s"spark.lakedex.$name must be $expected, not '$value'.")
    }
  }
}

private[lakedex] object Settings {
  val Enabled = "spark.lakedex.enabled"
}
