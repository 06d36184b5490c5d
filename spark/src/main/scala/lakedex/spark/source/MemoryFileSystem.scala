package lakedex.spark.source

import java.io.FileNotFoundException
import java.net.URI
import java.util.UUID
import java.util.concurrent.ConcurrentHashMap

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs._
import org.apache.hadoop.fs.permission.FsPermission
import org.apache.hadoop.util.Progressable

/** Shows bytes in memory as a file, since Spark's Parquet reader takes only paths. */
private[lakedex] final class MemoryFileSystem extends FileSystem {
  override def getUri: URI = URI.create(s"${MemoryFileSystem.Scheme}:///")
  override def getWorkingDirectory: Path = new Path(getUri)
  override def setWorkingDirectory(folder: Path): Unit = ()

  override def getFileStatus(path: Path): FileStatus = new FileStatus(bytesAt(path).length.toLong, false, 1, 0, 0, path)
  override def listStatus(path: Path): Array[FileStatus] = Array(getFileStatus(path))
  override def open(path: Path, bufferSize: Int): FSDataInputStream =
    new FSDataInputStream(new MemoryStream(bytesAt(path)))

  override def create(path: Path, permission: FsPermission, overwrite: Boolean, bufferSize: Int, replication: Short,
      blockSize: Long, progress: Progressable): FSDataOutputStream = refuse()
  override def append(path: Path, bufferSize: Int, progress: Progressable): FSDataOutputStream = refuse()
  override def rename(from: Path, to: Path): Boolean = refuse()
  override def delete(path: Path, recursive: Boolean): Boolean = refuse()
  override def mkdirs(path: Path, permission: FsPermission): Boolean = refuse()

  private def refuse(): Nothing = throw new UnsupportedOperationException("It is read-only.")

  private def bytesAt(path: Path): Array[Byte] =
    Option(MemoryFileSystem.files.get(path.getName)).getOrElse(throw new FileNotFoundException(path.toString))
}

private[lakedex] object MemoryFileSystem {
  private final val Scheme = "lakedex-memory"
  private val files = new ConcurrentHashMap[String, Array[Byte]]

  def register(conf: Configuration): Unit = conf.set(s"fs.$Scheme.impl", classOf[MemoryFileSystem].getName)

  /** The file lasts until the rows are closed. */
  def lend[A](bytes: Array[Byte])(read: Path => Rows[A]): Rows[A] = {
    val name = UUID.randomUUID.toString
    files.put(name, bytes)
    val rows =
      try read(new Path(s"$Scheme:///$name"))
      catch {
        case failure: Throwable =>
          files.remove(name)
          throw failure
      }
    Rows(rows,
      () =>
        try rows.close()
        finally files.remove(name))
  }
}

private final class MemoryStream(bytes: Array[Byte]) extends FSInputStream {
  private var position = 0

  override def seek(to: Long): Unit = position = Math.toIntExact(to)
  override def getPos: Long = position.toLong
  override def seekToNewSource(to: Long): Boolean = false

  override def read(): Int = {
    val one = new Array[Byte](1)
    if (read(one, 0, 1) < 0) -1 else one(0) & 0xff
  }

  override def read(into: Array[Byte], at: Int, most: Int): Int =
    if (position >= bytes.length && most > 0) -1
    else {
      val count = math.min(most, bytes.length - position)
      System.arraycopy(bytes, position, into, at, count)
      position += count
      count
    }
}
