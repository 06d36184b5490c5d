package lakedex.spark.core

import scala.collection.mutable

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, LocalFileSystem, Path}
import org.apache.spark.sql.SparkSession

import lakedex.spark.UsageException

/** Spells the URLs that Hadoop has no file system for as it knows them.
  *
  * @param azureHosts of the storage accounts that the configuration names, if it has no file system for az://
  */
private[lakedex] final class Schemes private (knowsS3: Boolean, azureHosts: Option[Seq[String]]) extends Serializable {
  def toHadoop(path: String): Path = path match {
    case _ if path.startsWith("/") => new Path("file:" + path)
    case _ if path.startsWith("s3://") && !knowsS3 => new Path("s3a" + path.drop(2))
    case Schemes.Azure(host, container, key) =>
      new Path(azureHosts.fold(path)(known => s"abfs://$container@${hostOf(path, Option(host), known)}/$key"))
    case _ => new Path(path)
  }

  private def hostOf(path: String, written: Option[String], known: Seq[String]): String = (written, known) match {
    case (Some(host), _) => if (known.contains(host)) host else host.replace(".blob.", ".dfs.")
    case (None, Seq(only)) => only
    case _ => throw new UsageException(s"'$path' names no storage account, and Hadoop's configuration has " +
        s"${known.size}. Write abfss://container@account.dfs.core.windows.net/folder.")
  }
}

private[lakedex] object Schemes {
  private val Azure = """(?s)(?:az|azure)://(?:([^/.]+\.[^/]+)/)?([^/]+)/?(.*)""".r
  private val OfAccount = """fs\.azure\..*\.([^.]+\.(?:dfs|blob)\.core\..+)""".r

  def apply(conf: Configuration): Schemes = {
    val hosts = mutable.SortedSet.empty[String]
    conf.getPropsWithPrefix("fs.azure.").keySet.forEach(name =>
      hosts ++= OfAccount.unapplySeq("fs.azure." + name).toList.flatten)
    val known = Some(hosts.toList).filter(_ => conf.get("fs.az.impl") == null)
    new Schemes(conf.get("fs.s3.impl") != null, known)
  }
}

/** The core writes a local path without a scheme, which to Hadoop means its default file system. */
private[lakedex] object HadoopPaths {
  private val WithScheme = "(?s)[A-Za-z][A-Za-z0-9+]+:/.*".r
  private val WithHost = "(?s)[A-Za-z][A-Za-z0-9+]+://[^/].*".r

  def toHadoop(path: String, conf: Configuration): Path =
    if (path.startsWith("/")) new Path("file:" + path) else Schemes(conf).toHadoop(path)

  def toCore(path: Path): String = if (path.toUri.getScheme == "file") path.toUri.getPath else asS3(path.toString)

  /** Plain files are known by their address, which must be the same for both engines. */
  def asS3(path: String): String = if (path.startsWith("s3a://")) "s3" + path.drop(3) else path

  /** A path as a user gives it to Spark. */
  def qualified(path: String, spark: SparkSession): String = {
    val conf = spark.sparkContext.hadoopConfiguration
    def complete(partial: Path) = toCore(partial.getFileSystem(conf).makeQualified(partial))
    path match {
      case WithHost() if !path.startsWith("file:") => asS3(path.stripSuffix("/"))
      case WithScheme() => complete(new Path(path))
      case _ => complete(new Path(null, null, path))
    }
  }

  /** Without the .crc files that Hadoop keeps beside local ones. */
  def fileSystemOf(path: Path, conf: Configuration): FileSystem = path.getFileSystem(conf) match {
    case local: LocalFileSystem => local.getRaw
    case other => other
  }
}
