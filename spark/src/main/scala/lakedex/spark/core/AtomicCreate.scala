package lakedex.spark.core

import java.io.{IOException, OutputStream}
import java.net.URI
import java.util.UUID
import java.util.concurrent.ConcurrentHashMap

import org.apache.hadoop.fs.{FileSystem, Path}

import lakedex.spark.UnsupportedException

/** Publishes a whole file in one step, unless its name is taken. */
private[lakedex] final class AtomicCreate(files: FileSystem) {
  import AtomicCreate._

  private val scheme = files.getUri.getScheme
  private val isS3 = scheme.startsWith("s3")

  /** False if the name was taken or the answer was lost: the core reads the file back to learn which. */
  def put(path: Path, bytes: Array[Byte]): Boolean = {
    requireAtomic(path)
    attempt(path, bytes)
  }

  private def attempt(path: Path, bytes: Array[Byte]): Boolean =
    if (isS3) succeeds(S3Put.ifAbsent(files, path, bytes))
    else if (scheme == "gs") succeeds(write(files.create(path, false), bytes))
    else {
      val draft = scratchBeside(path)
      write(files.create(draft), bytes)
      try succeeds(if (!files.rename(draft, path)) throw new IOException)
      finally succeeds(files.delete(draft, false))
    }

  private def requireAtomic(path: Path): Unit = if (!proven.contains(files.getUri)) {
    def refuse(remedy: String) = throw new UnsupportedException(
      s"The file system ${files.getUri} cannot create a file only if it is absent, so two writers could overwrite " +
        s"each other's commits. $remedy")
    val scratch = scratchBeside(path)
    write(files.create(scratch), Array[Byte](1))
    try if (attempt(scratch, Array[Byte](2))) refuse("Put the home on HDFS, S3, Azure or GCS, or in a local folder.")
    catch {
      case _: NoSuchMethodException =>
        refuse("On S3 that takes the S3A of Hadoop 3.3.4, or of 3.4.2 and later. Or maintain the indexes with DuckDB.")
    } finally files.delete(scratch, false)
    proven.add(files.getUri)
  }

  private def scratchBeside(path: Path): Path = path.suffix(s".${UUID.randomUUID.toString.takeRight(12)}.tmp")

  private def succeeds(step: => Any): Boolean =
    try {
      step
      true
    } catch { case _: IOException => false }
}

private[lakedex] object AtomicCreate {
  private val proven = ConcurrentHashMap.newKeySet[URI]()

  def write(stream: OutputStream, bytes: Array[Byte]): Unit =
    try stream.write(bytes)
    finally stream.close()
}
