package lakedex.spark.core

import java.util.concurrent.ConcurrentHashMap

import org.apache.spark.sql.SparkSession
import org.slf4j.LoggerFactory

import lakedex.spark.source.IcebergFiles
import lakedex.spark.{LakedexException, Settings}

/** Calls the C++ core for a session. */
private[lakedex] object Core {
  private val log = LoggerFactory.getLogger("lakedex")
  private val warned = ConcurrentHashMap.newKeySet[String]()

  /** @param table the Iceberg table that the command is about, whose own FileIO then reads its files */
  def call(spark: SparkSession, command: String, table: Option[IcebergFiles], isQuery: Boolean)(
      arguments: Out => Any): In = {
    val library = Native.library
    val settings = new Settings(spark)
    val home = settings.home
    val request = new Out().text(command).text(home).varint(settings.cacheBytes)
      .varint(spark.sparkContext.defaultParallelism).text(settings.calendar).varint(settings.batchRows)
    arguments(request)
    val host = new Host(spark, home, table, isQuery)
    val answer =
      try library.call(host, request.toArray)
      finally host.close()
    if (answer(0) != 0) {
      val failure = Failures.exceptionOf(answer(0) - 1, new In(answer, 1).remainingText())
      host.lastFailure.filterNot(_.isInstanceOf[LakedexException]).foreach(failure.initCause)
      throw failure
    }
    new In(answer, 1)
  }

  def warnOnce(cause: String, message: String): Unit = if (warned.add(cause)) log.warn(message)
}
