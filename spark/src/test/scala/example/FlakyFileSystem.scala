package example

import java.io.IOException
import java.net.URI

import org.apache.hadoop.fs.{FSDataOutputStream, FileStatus, Path, RawLocalFileSystem}
import org.apache.hadoop.util.Progressable
import org.apache.spark.TaskContext

/** Local files under the scheme `careless`. A rename replaces its target, so it has no atomic create. */
class CarelessFileSystem extends RawLocalFileSystem {
  override def getScheme: String = "careless"
  override def getUri: URI = URI.create(s"$getScheme:///")

  /** The inherited status looks for its owner at a `file:` address. */
  override def getFileStatus(path: Path): FileStatus = {
    val local = super.getFileStatus(path)
    new FileStatus(local.getLen, local.isDirectory, 1, local.getBlockSize, local.getModificationTime, local.getPath)
  }
}

/** Under the scheme `flaky`. It renames as HDFS does, and each task's first attempt fails once its leaf is written. */
class FlakyFileSystem extends CarelessFileSystem {
  override def getScheme: String = "flaky"
  override def rename(from: Path, to: Path): Boolean = synchronized(!exists(to) && super.rename(from, to))

  override def create(path: Path, overwrite: Boolean, bufferSize: Int, replication: Short, blockSize: Long,
      progress: Progressable): FSDataOutputStream =
    new FSDataOutputStream(super.create(path, overwrite, bufferSize, replication, blockSize, progress), null) {
      override def close(): Unit = {
        super.close()
        Option(TaskContext.get()).foreach(afterWriting(path, _))
      }
    }

  protected def afterWriting(path: Path, task: TaskContext): Unit = if (task.attemptNumber() == 0) {
    leaveMark("failed", path)
    throw new IOException("the first attempt fails")
  }

  /** Beside the home. */
  protected def leaveMark(word: String, leaf: Path): Unit =
    pathToFile(leaf.getParent.getParent.getParent.suffix(s"-$word-${leaf.getName}")).createNewFile()
}

/** Under the scheme `slow`. The first attempt of the first task hangs once its leaf is written, until it is killed. */
class SlowFileSystem extends FlakyFileSystem {
  override def getScheme: String = "slow"

  override protected def afterWriting(path: Path, task: TaskContext): Unit =
    if (task.partitionId() == 0) {
      leaveMark(s"attempt-${task.attemptNumber()}", path)
      if (task.attemptNumber() == 0) Thread.sleep(60000)
    }
}

/** Under the scheme `unlinked`, as if it had been compiled for another Hadoop. */
class UnlinkedFileSystem extends CarelessFileSystem {
  override def getScheme: String = "unlinked"
  override def makeQualified(path: Path): Path =
    if (path.getName == "home") throw new NoSuchMethodError("a method of another version") else path
}
