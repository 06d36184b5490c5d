package lakedex.spark.source

import java.io.FileNotFoundException

import org.apache.hadoop.conf.Configuration
import org.apache.iceberg.exceptions.NotFoundException
import org.apache.iceberg.hadoop.HadoopFileIO
import org.apache.iceberg.io.{FileIO, IOUtil, RangeReadable}
import org.apache.iceberg.spark.SparkFilters
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.sources.Filter

import lakedex.spark.UnsupportedException
import lakedex.spark.core.{Field, In, Out, Shared, WholeFile}

/** An Iceberg table's files, through its own FileIO, which may have credentials that Hadoop lacks.
  *
  * @param folders where its files are, as far as is known
  */
private[lakedex] final class IcebergFiles(io: FileIO, folders: Seq[String]) {
  IcebergFiles.requireRuntime()

  def holds(path: String): Boolean = folders.exists(folder => path.startsWith(folder.stripSuffix("/") + "/"))

  /** As HadoopStore does. False for an action that a FileIO has not. */
  def answer(action: String, path: String, in: In, out: Out): Boolean = {
    lazy val file = io.newInputFile(path)
    def read(offset: Long, size: Int): Unit = {
      val stream = file.newStream()
      try out.fill(size) { (array, at) =>
          stream match {
            // An object store is then asked for just these bytes.
            case ranged: RangeReadable => ranged.readFully(offset, array, at, size)
            case _ =>
              stream.seek(offset)
              IOUtil.readFully(stream, array, at, size)
          }
        }
      finally stream.close()
    }
    try
      action match {
        // Iceberg never writes a name twice.
        case "stat" => if (file.exists) out.flag(false).varint(file.getLength).zigzag(0).text(file.getLength.toString)
        case "read" => WholeFile.answer(file.getLength, in, out)(read(0, _))
        case "read_range" => read(in.varint(), in.int())
        case _ =>
      }
    catch {
      case missing: RuntimeException if missing.isInstanceOf[NotFoundException] => throw new FileNotFoundException(path)
    }
    Set("stat", "read", "read_range")(action)
  }

  def forTasks(spark: SparkSession): () => IcebergFiles = {
    val shared = ioForTasks(spark)
    () => new IcebergFiles(shared.value, Nil)
  }

  def ioForTasks(spark: SparkSession): Shared[FileIO] = new Shared(spark.sparkContext, io)

  def readerOnDriver(fields: Seq[Field]): FileReader = new IcebergReader(() => io, fields, Nil)

  /** Its readers may skip row groups that `filters` rule out. */
  def reader(spark: SparkSession, fields: Seq[Field], filters: Seq[Filter] = Nil): FileReader = {
    val shared = ioForTasks(spark)
    val converted = for (filter <- filters; expression <- Option(SparkFilters.convert(filter))) yield expression
    new IcebergReader(() => shared.value, fields, converted)
  }
}

private[lakedex] object IcebergFiles {
  def overHadoop(conf: Configuration): IcebergFiles = {
    requireRuntime()
    // Hadoop has no file system for s3://, which is how most Iceberg tables name their files.
    val withS3 = new Configuration(conf)
    withS3.setIfUnset("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem")
    new IcebergFiles(new HadoopFileIO(withS3), Nil)
  }

  private def requireRuntime(): Unit =
    try Class.forName("org.apache.iceberg.formats.FormatModelRegistry", false, getClass.getClassLoader)
    catch {
      case _: ClassNotFoundException =>
        throw new UnsupportedException("lakedex needs Iceberg's Spark runtime 1.11 or later, loaded as its own jar is.")
    }
}
