package lakedex.spark.exec

import java.util.Arrays

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.types.{IntegerType, LongType}
import org.apache.spark.{InterruptibleIterator, Partition, TaskContext}

import lakedex.spark.core.{DataFile, EqualityDeletes, Out, Scalars, Worker}
import lakedex.spark.source.{FileReader, Rows}

/** @param values what to give of each row, bound to the reader's fields
  * @param fetch if given, only these rows are read. The worker is made once they are.
  */
private[lakedex] final class FileRead(val files: Seq[DataFile], val equalityDeletes: Seq[EqualityDeletes],
    val reader: FileReader, val values: Seq[Expression], val fetch: Option[(Fetching, () => Worker)] = None) {
  def rows: Long = fetch.fold(files.iterator.map(_.rows).sum)(_._1.rows)
  override def toString: String = s"data files: ${files.size}${fetch.fold("")(_ => ", by page")}"
}

private final case class Split(file: DataFile, start: Long, length: Long, portion: Option[Portion] = None)

private final case class SplitPartition(index: Int, splits: Vector[Split]) extends Partition

/** Reads the rows of data files that are neither dropped nor deleted.
  *
  * @param withPointers whether each row ends with its file's number and its position
  * @param inWholeFiles whether one task must read all of a file
  */
private[lakedex] final class FileRDD(@transient private val spark: SparkSession, @transient private val read: FileRead,
    withPointers: Boolean, inWholeFiles: Boolean = false)
    extends RDD[InternalRow](spark.sparkContext, Nil) {

  /** Each task gets its own copy, since Spark's readers keep state. */
  private val source = read.reader
  private val deletes = if (read.equalityDeletes.isEmpty) None else Some(context.broadcast(read.equalityDeletes))
  private val values = read.values
  private val excerpts = read.fetch.map { case (fetching, worker) => new Excerpts(worker(), fetching.columns) }

  override protected def getPartitions: Array[Partition] = {
    val groups = read.fetch.fold(slicesOfFiles)(fetch => portionsOfFiles(fetch._1))
    groups.indices.map(i => SplitPartition(i, groups(i))).toArray
  }

  private def portionsOfFiles(fetching: Fetching): Vector[Vector[Split]] = {
    // Their deleted positions are not among the portions'.
    val files = read.files.map(file => file.number -> file.copy(dropped = Array.empty)).toMap
    Tasks.pack(spark, fetching.portions, leastBytes = 32 << 20)(_.work)
      .map(_.map(portion => Split(files(portion.file), 0, files(portion.file).bytes, Some(portion))))
  }

  private def slicesOfFiles: Vector[Vector[Split]] = {
    val openCost = spark.sessionState.conf.filesOpenCostInBytes
    val longest = Tasks.bytesEach(spark, read.files.iterator.map(_.bytes + openCost).sum, openCost)
    val splits = read.files.flatMap { file =>
      if (inWholeFiles || !source.givesPositions) Seq(Split(file, 0, file.bytes))
      else (0L until file.bytes by longest).map(start => Split(file, start, math.min(longest, file.bytes - start)))
    }
    Tasks.pack(spark, splits, openCost)(_.length + openCost)
  }

  override def compute(partition: Partition, task: TaskContext): Iterator[InternalRow] = {
    val splits = partition.asInstanceOf[SplitPartition].splits
    val fetched = excerpts.fold[Seq[Option[Array[Byte]]]](splits.map(_ => None))(_.of(splits.flatMap(_.portion), task))
    Internals.countHadoopInput(task)
    val pointer = new SpecificInternalRow(Seq(IntegerType, LongType))
    val joined = new JoinedRow().withLeft(pointer)
    val shifted = values.map(_.transformUp { case column: BoundReference => column.copy(ordinal = column.ordinal + 2) })
    val pointers = Seq(BoundReference(0, IntegerType, nullable = false), BoundReference(1, LongType, nullable = false))
    val project = UnsafeProjection.create(if (withPointers) shifted ++ pointers else shifted)
    val positionAt = if (source.givesPositions) source.fields.size else -1
    var open = Rows[InternalRow](Iterator.empty)
    task.addTaskCompletionListener[Unit](_ => open.close())
    val rows = splits.iterator.zip(fetched.iterator).flatMap { case (Split(file, start, length, portion), excerpt) =>
      open.close()
      open = excerpt.fold(source.open(file, start, length))(source.openExcerpt(file, _))
      val (dropped, only) = (file.droppedPositions(), portion.map(_.positions).orNull)
      val equality = file.equality.map(place => isDeletedBy(deletes.get.value(place), file))
      var position = -1L
      var place = -1L
      pointer.setInt(0, file.number)
      open.filter { row =>
        place = if (positionAt < 0) place + 1 else row.getLong(positionAt)
        position = if (excerpt.isEmpty) place else only(place.toInt)
        (only == null || Arrays.binarySearch(only, position) >= 0) &&
        (dropped == null || !dropped.contains(position)) && (equality.isEmpty || !equality.exists(_(row)))
      }.map { row =>
        pointer.setLong(1, position)
        project(joined.withRight(row))
      }
    }
    new InterruptibleIterator(task, rows)
  }

  private def isDeletedBy(deleted: EqualityDeletes, file: DataFile): InternalRow => Boolean = {
    val compared = deleted.columns.map(column => (column.in(source.fields), column.field.isUuid))
    val encoded = new Out
    row => {
      encoded.clear()
      for ((value, isUuid) <- compared) Scalars.write(Scalars.of(value.eval(row), isUuid), encoded)
      deleted.removes(encoded, file.sequence)
    }
  }
}
