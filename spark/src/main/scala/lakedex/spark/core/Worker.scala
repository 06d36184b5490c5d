package lakedex.spark.core

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.util.SerializableConfiguration

import lakedex.spark.UnsupportedException
import lakedex.spark.source.IcebergFiles

/** Calls the core in a task, for work on a data file's pages or for a build. */
private[lakedex] final class Worker private (home: String, settings: Array[Byte],
    hadoopConf: Option[Broadcast[SerializableConfiguration]], table: Option[() => IcebergFiles], backsOff: Boolean)
    extends Serializable {

  /** Nothing on an executor for whose platform the jar has no library. */
  def call(command: String)(arguments: Out => Any): Option[In] = Worker.library.map { library =>
    val request = new Out().text(command).raw(settings, 0, settings.length)
    arguments(request)
    new Answerer {
      private lazy val store = new HadoopStore(hadoopConf.get.value.value, home, backsOff)
      private lazy val files = table.map(_())

      override protected def dispatch(question: String, in: In, out: Out): Any = {
        val (action, path) = (in.text(), in.text())
        if (path.startsWith(home + "/") || !files.exists(_.answer(action, path, in, out)))
          store.answer(action, path, in, out)
      }
    }.call(library, request)
  }

  /** For work that Scala cannot do in the core's place. */
  def require(command: String)(arguments: Out => Any): In = call(command)(arguments).getOrElse(
    throw new UnsupportedException(
      s"Executors build this kind of index with lakedex's native library, and one cannot load it. ${Worker.problem}"))
}

private[lakedex] object Worker {
  private lazy val (library, problem) =
    try Some(Native.library) -> ""
    catch {
      case failure @ (_: UnsupportedException | _: LinkageError | _: java.io.IOException) =>
        val cause = Failures.summary(failure)
        Core.warnOnce("worker", s"This executor reads whole row groups, and no single pages. $cause")
        None -> cause
    }

  /** It does not back off from a home that failed, since Spark retries the task at once. */
  def forBuild(spark: SparkSession, usesHome: Boolean): Worker = Worker(spark, None, usesHome, backsOff = false)

  /** @param isRemote whether it may read a file that is not local. The means for that take a while to send. */
  def apply(spark: SparkSession, table: Option[IcebergFiles], isRemote: Boolean, backsOff: Boolean = true): Worker = {
    val settings = new Out
    val home = Core.writeSettings(spark, settings)
    def hadoopConf = spark.sparkContext.broadcast(new SerializableConfiguration(spark.sessionState.newHadoopConf()))
    new Worker(home, settings.toArray, if (isRemote) Some(hadoopConf) else None,
      table.filter(_ => isRemote).map(_.forTasks(spark)), backsOff)
  }
}
