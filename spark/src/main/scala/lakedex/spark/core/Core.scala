package lakedex.spark.core

import java.util.concurrent.ConcurrentHashMap

import org.apache.spark.sql.SparkSession
import org.slf4j.LoggerFactory

import lakedex.spark.Settings
import lakedex.spark.source.IcebergFiles

/** Calls the C++ core for a session. */
private[lakedex] object Core {
  private val log = LoggerFactory.getLogger("lakedex")
  private val warned = ConcurrentHashMap.newKeySet[String]()

  /** @param table the Iceberg table that the command is about, whose own FileIO then reads its files */
  def call(spark: SparkSession, command: String, table: Option[IcebergFiles], isQuery: Boolean)(
      arguments: Out => Any): In = {
    val library = Native.library
    val request = new Out().text(command)
    val home = writeSettings(spark, request)
    arguments(request)
    val host = new Host(spark, home, table, isQuery)
    try host.call(library, request)
    finally host.close()
  }

  /** What follows the command's name in every request. Returns the home. */
  def writeSettings(spark: SparkSession, request: Out): String = {
    val settings = new Settings(spark)
    val home = settings.home
    request.text(home).varint(settings.cacheBytes).varint(spark.sparkContext.defaultParallelism)
      .varint(settings.driverPages).text(settings.calendar).varint(settings.batchRows)
    home
  }

  def warnOnce(cause: String, message: String): Unit = if (warned.add(cause)) log.warn(message)
}
