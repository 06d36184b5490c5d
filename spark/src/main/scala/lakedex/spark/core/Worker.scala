package lakedex.spark.core

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.util.SerializableConfiguration

import lakedex.spark.UnsupportedException
import lakedex.spark.source.IcebergFiles

/** Calls the core in a task, for work on a data file's pages. */
private[lakedex] final class Worker private (home: String, settings: Array[Byte],
    hadoopConf: Option[Broadcast[SerializableConfiguration]], table: Option[() => IcebergFiles])
    extends Serializable {

  /** Nothing on an executor for whose platform the jar has no library. */
  def call(command: String)(arguments: Out => Any): Option[In] = Worker.library.map { library =>
    val request = new Out().text(command).raw(settings, 0, settings.length)
    arguments(request)
    new Answerer {
      private lazy val store = new HadoopStore(hadoopConf.get.value.value, home, backsOff = true)
      private lazy val files = table.map(_())

      override protected def dispatch(question: String, in: In, out: Out): Any = {
        val (action, path) = (in.text(), in.text())
        if (path.startsWith(home + "/") || !files.exists(_.answer(action, path, in, out)))
          store.answer(action, path, in, out)
      }
    }.call(library, request)
  }
}

private[lakedex] object Worker {
  private lazy val library: Option[Native] =
    try Some(Native.library)
    catch {
      case failure @ (_: UnsupportedException | _: LinkageError | _: java.io.IOException) =>
        Core.warnOnce("worker",
          s"This executor reads whole row groups, and no single pages. ${Failures.summary(failure)}")
        None
    }

  /** @param isRemote whether it may read a file that is not local. The means for that take a while to send. */
  def apply(spark: SparkSession, table: Option[IcebergFiles], isRemote: Boolean): Worker = {
    val settings = new Out
    val home = Core.writeSettings(spark, settings)
    def hadoopConf = spark.sparkContext.broadcast(new SerializableConfiguration(spark.sessionState.newHadoopConf()))
    new Worker(home, settings.toArray, if (isRemote) Some(hadoopConf) else None,
      table.filter(_ => isRemote).map(_.forTasks(spark)))
  }
}
