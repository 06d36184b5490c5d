package lakedex.spark.narrow

import java.io.{ByteArrayOutputStream, DataOutputStream}

import scala.collection.mutable

import org.apache.hadoop.fs.Path
import org.apache.spark.TaskContext
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.lakedexbridge.Internals
import org.roaringbitmap.longlong.Roaring64NavigableMap

import lakedex.spark.core.{DataFile, HadoopPaths, In, Out, Worker}
import lakedex.spark.plan.IndexRule
import lakedex.spark.source.Source

/** What a scan must read of one data file. */
private[lakedex] sealed trait Need

private[lakedex] object Need {
  case object All extends Need
  case object NoRow extends Need
}

/** A Parquet file with some rows of a data file.
  *
  * @param positionOf gives a row's position in the data file, from that in the excerpt
  */
private[lakedex] final class Excerpt(val bytes: Array[Byte], val positionOf: Long => Long)

/** Rows that are not deleted by position.
  *
  * @param columns is shared by all files of a scan
  */
private[lakedex] final class WantedRows(worker: Worker, columns: Array[Byte], place: Array[Byte], bitmap: Array[Byte],
    val count: Long)
    extends Need with Serializable {

  /** In a task. Nothing if the whole file must be read instead. It must not fail, since `ignoreCorruptFiles` would then
    * pass over a sound file.
    */
  def excerpts(): Option[Seq[Excerpt]] = IndexRule.guarded(None)(fetched)

  private def fetched: Option[Seq[Excerpt]] =
    worker.call("fetch_file")(_.raw(columns, 0, columns.length).bytes(place).bytes(bitmap))
      .filter(in => in.position < in.array.length).map { in =>
        val positions = DataFile.positionsIn(bitmap).toArray
        val excerpts = in.list {
          val first = in.int()
          new Excerpt(in.bytes(), row => positions(first + Math.toIntExact(row)))
        }
        Internals.countInput(TaskContext.get(), in.varint())
        excerpts
      }
}

/** The union of the core's answers: see src/jni/narrowing.cc. */
private[lakedex] final class Found(spark: SparkSession, source: Source) {
  private val used = mutable.LinkedHashSet.empty[String]
  private val columns = mutable.LinkedHashSet.empty[Seq[Byte]]
  private val wholeFiles = mutable.Set.empty[String]
  private val someRows = mutable.Map.empty[String, (Array[Byte], Roaring64NavigableMap)]
  private var width = 1L
  private var isRemote = false

  def indexes: Seq[String] = used.toList

  /** False if no index had a part in the answer. */
  def add(in: In): Boolean = {
    val names = in.list(in.text())
    used ++= names
    width = math.max(width, in.varint())
    columns ++= in.list(in.bytes().toIndexedSeq)
    for (_ <- 0 until in.int()) {
      val path = Found.spelling(in.text())
      if (!in.flag()) wholeFiles += path
      else {
        val place = in.bytes()
        val (_, positions) = someRows.getOrElseUpdate(path, (place, new Roaring64NavigableMap))
        isRemote |= in.flag()
        positions.or(DataFile.positionsIn(in.bytes()))
      }
    }
    names.nonEmpty
  }

  /** @param tableFiles all that the core knows of */
  def needsOf(listed: Seq[String], tableFiles: => Seq[String]): Seq[Need] = {
    val paths = listed.map(Found.spelling)
    val distinct = paths.toSet
    require(distinct.size == paths.size, "A scan lists one file twice.")
    // If the scan lacks a file that was found, it may have it under another name.
    val isKnown: String => Boolean =
      if ((wholeFiles.iterator ++ someRows.keysIterator).forall(distinct)) _ => true
      else tableFiles.map(Found.spelling).toSet
    lazy val worker = Worker(spark, source.files, isRemote)
    val names = new Out
    val encoded = names.list(columns)(column => names.bytes(column.toArray)).varint(width).toArray
    paths.map { path =>
      someRows.get(path) match {
        case _ if wholeFiles(path) || !isKnown(path) => Need.All
        case Some((_, positions)) if positions.getLongCardinality * width > Found.MostBytes => Need.All
        case Some((place, positions)) if !positions.isEmpty =>
          val bitmap = new ByteArrayOutputStream
          positions.serializePortable(new DataOutputStream(bitmap))
          new WantedRows(worker, encoded, place, bitmap.toByteArray, positions.getLongCardinality)
        case _ => Need.NoRow
      }
    }
  }
}

private object Found {

  /** A task has all the excerpts of a file in memory. */
  private final val MostBytes = 32L << 20

  private def spelling(path: String): String =
    HadoopPaths.toCore(if (path.startsWith("/")) new Path("file:" + path) else new Path(path))
}
