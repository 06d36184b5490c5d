package lakedex.spark.source

import java.lang.reflect.AccessibleObject
import java.util.{Arrays, List => JavaList}

import org.apache.iceberg.{BatchScan, FileScanTask}
import org.apache.spark.sql.connector.read.{Batch, Scan}

/** The inside of one of Iceberg's scans for Spark, whose classes are not public. */
private[lakedex] final class IcebergScan private (val forSpark: Scan, holder: Class[_], val scan: BatchScan) {
  private lazy val getTasks = IcebergScan.opened(holder.getDeclaredMethod("tasks"))
  private lazy val setTasks = IcebergScan.opened(holder.getDeclaredMethod("resetTasks", classOf[JavaList[_]]))

  /** One for each file. */
  def tasks: Seq[FileScanTask] = listed.toArray(Array.empty[FileScanTask]).toIndexedSeq

  /** Reads only these. The scan keeps all its tasks, since a write asks them for the deletes to carry over. */
  def batchOf(some: Seq[FileScanTask]): Batch = forSpark.synchronized {
    val all = listed
    setTasks.invoke(forSpark, Arrays.asList(some: _*))
    try forSpark.toBatch
    finally setTasks.invoke(forSpark, all)
  }

  private def listed = getTasks.invoke(forSpark).asInstanceOf[JavaList[FileScanTask]]
}

private[lakedex] object IcebergScan {

  /** Nothing unless it reads one whole snapshot, and leaves the files in place. */
  def of(built: Scan): Option[IcebergScan] =
    Iterator.iterate[Class[_]](built.getClass)(_.getSuperclass).takeWhile(_ != null)
      .find(_.getSimpleName == "SparkPartitioningAwareScan")
      .filter(_ => built.getClass.getSimpleName == "SparkBatchQueryScan").flatMap { holder =>
        Option(opened(holder.getDeclaredField("scan")).get(built))
          .collect { case whole: BatchScan => new IcebergScan(built, holder, whole) }
      }

  def opened[A <: AccessibleObject](member: A): A = {
    member.setAccessible(true)
    member
  }
}
