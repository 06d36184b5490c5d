package lakedex.spark.core

import java.io.{FileNotFoundException, IOException}
import java.util.concurrent.{ConcurrentHashMap, TimeUnit}

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{EtagSource, FileStatus, FileSystem, Path}

/** The core's Store for remote paths: see src/jni/store.h.
  *
  * @param backsOff leaves a home that failed alone for a while, since Hadoop's retries would slow every query
  */
private[lakedex] final class HadoopStore(conf: Configuration, home: String, backsOff: Boolean) {
  def answer(action: String, name: String, in: In, out: Out): Unit = {
    val isOptional = backsOff && name.startsWith(home + "/")
    Option(HadoopStore.outages.get(home)).filter(outage => isOptional && System.nanoTime - outage._1 < 0)
      .foreach(outage => throw outage._2)
    try {
      val path = HadoopPaths.toHadoop(name, conf)
      perform(action, path.getFileSystem(conf), path, in, out)
    } catch {
      case cause: IOException =>
        val kind = Failures.kindOf(cause)
        val failure = Failures.exceptionOf(kind, s"Cannot access '$name': ${Failures.summary(cause)}")
        if (isOptional && kind == Failures.Storage)
          HadoopStore.outages.put(home, (System.nanoTime + TimeUnit.SECONDS.toNanos(60), failure))
        throw failure
    }
  }

  private def perform(action: String, files: FileSystem, path: Path, in: In, out: Out): Any = action match {
    case "stat" => unlessMissing(writeInfo(files.getFileStatus(path), out))
    case "read" =>
      WholeFile.answer(files.getFileStatus(path).getLen, in, out)(size => read(files, path, 0, size.toLong, out))
    case "read_range" => read(files, path, in.varint(), in.varint(), out)
    case "list" =>
      unlessMissing(for (entry <- files.listStatus(path) if entry.getPath.depth > path.depth)
          writeInfo(entry, out.text(entry.getPath.getName)))
    case "list_tree" =>
      unlessMissing {
        val entries = files.listFiles(path, true)
        while (entries.hasNext) {
          val entry = entries.next()
          val names = entry.getPath.toUri.getPath.split('/').drop(path.depth + 1)
          if (names.nonEmpty) writeInfo(entry, out.text(names.mkString("/")))
        }
      }
    case "write" => AtomicCreate.write(files.create(path), in.rest())
    case "put_if_absent" => out.flag(new AtomicCreate(files).put(path, in.rest()))
    case "remove" =>
      if (!files.delete(path, true) && files.exists(path)) throw new IOException("the file system did not remove it")
  }

  private def unlessMissing(work: => Unit): Unit =
    try work
    catch { case _: FileNotFoundException => () }

  private def read(files: FileSystem, path: Path, offset: Long, size: Long, out: Out): Unit = {
    val stream = files.open(path)
    try out.fill(Math.toIntExact(size))(stream.readFully(offset, _, _, size.toInt))
    finally stream.close()
  }

  /** On S3 the version is the one that src/storage/s3 gives, so that both engines take a file for the same. */
  private def writeInfo(file: FileStatus, out: Out): Unit = {
    val version = file match {
      case tagged: EtagSource if tagged.getEtag != null =>
        s"${tagged.getEtag.replace("\"", "")} ${file.getModificationTime / 1000}"
      case _ => s"${file.getLen} ${file.getModificationTime}"
    }
    out.flag(file.isDirectory).varint(file.getLen).zigzag(file.getModificationTime).text(version)
  }
}

private object HadoopStore {

  /** By home: until when, and why. */
  private val outages = new ConcurrentHashMap[String, (Long, Exception)]
}
