package lakedex.spark.build

import java.io.FileNotFoundException

import org.apache.hadoop.conf.Configuration
import org.apache.spark.TaskContext

import lakedex.spark.core.HadoopPaths

/** Each attempt of a task writes under names of its own, and a run lists only the leaves of the attempts whose results
  * Spark took. So a retried or speculative task adds nothing twice.
  */
private[lakedex] object Attempts {
  private final val MostLeavesPerTask = 100000L

  def firstLeafOf(task: TaskContext): Long = task.taskAttemptId() * MostLeavesPerTask

  /** Removes the leaves of attempts that failed or lost. */
  def removeAllBut(kept: Seq[Long], stem: String, conf: Configuration): Unit = {
    val path = HadoopPaths.toHadoop(stem, conf)
    val files = HadoopPaths.fileSystemOf(path, conf)
    val names = kept.map(number => s"${path.getName}-$number").toSet
    val listed =
      try files.listStatus(path.getParent).toList.map(_.getPath)
      catch { case _: FileNotFoundException => Nil }
    for (file <- listed if file.getName.startsWith(path.getName + "-") && !names(file.getName.takeWhile(_ != '.')))
      files.delete(file, false)
  }
}
