package lakedex.spark.exec

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{DataType, IntegerType, LongType}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

import lakedex.spark.core.{Column, Out, Scalars}
import lakedex.spark.leaf.{Assembler, Block, PrimitiveData}

/** Which of a block's live entries a task wants.
  *
  * @param bucket all, if negative
  * @param nulls if given, a column's place, and whether to take the entries where it is NULL or the others
  */
private[lakedex] final case class Wanted(bucket: Int, nulls: Option[(Int, Boolean)] = None)

/** Makes rows or batches of the entries of one run's blocks, and drops those that are not live.
  *
  * @param files null if all entries count
  * @param withPointers whether each row ends with its file's number and its position
  */
private[lakedex] final class EntryDecoder(run: RunRead, files: LiveFiles, columns: Seq[Column], types: Seq[DataType],
    withPointers: Boolean) {
  val primitives: IndexedSeq[PrimitiveData] = run.primitives.map(new PrimitiveData(_)).toIndexedSeq

  private val fields = columns.indices.map { i =>
    (if (run.columns(i).isWholeMap) columns(i).copy(mapKey = None) else columns(i)).field
  }
  private val storedTypes = columns.indices.map(i => if (run.columns(i).isWholeMap) fields(i).dataType else types(i))
  private val (storedPlaces, constantPlaces) = columns.indices.toArray.partition(run.columns(_).first >= 0)
  private val assemblers = storedPlaces.map { i =>
    val first = run.columns(i).first
    Assembler(fields(i), storedTypes(i), primitives.slice(first, first + fields(i).primitiveCount))
  }
  private val rowTypes = storedTypes ++ (if (withPointers) Seq(IntegerType, LongType) else Nil)
  private val row = new SpecificInternalRow(rowTypes)
  private lazy val toUnsafe = UnsafeProjection.create(rowTypes.indices.map { i =>
    val stored = BoundReference(i, rowTypes(i), nullable = true)
    if (run.columns.lift(i).exists(_.isWholeMap)) columns(i).valueIn(stored) else stored
  })

  private lazy val batched = run.columns.map(_.first).distinct.map(primitives)
  private lazy val batch = new ColumnarBatch(
    Array.tabulate[ColumnVector](columns.size)(i => new PrimitiveVector(types(i), primitives(run.columns(i).first))))

  private val comparedRow = new Out

  /** Of the block that is in `primitives`. */
  def rowsOf(block: Block, wanted: Wanted): Iterator[InternalRow] = new Iterator[InternalRow] {
    private val chosen = choose(block, wanted).orNull
    private val count = if (chosen == null) block.rows else chosen.length
    private val project = toUnsafe
    private var done = 0
    assemblers.foreach(_.startBlock())

    override def hasNext: Boolean = done < count

    override def next(): InternalRow = {
      if (!hasNext) throw new NoSuchElementException
      val at = if (chosen == null) done else chosen(done)
      done += 1
      if (withPointers || constantPlaces.length > 0) setFileOf(at)
      var i = 0
      while (i < assemblers.length) {
        assemblers(i).set(at, row, storedPlaces(i))
        i += 1
      }
      project(row)
    }
  }

  /** The same, if each column is one primitive column. It holds until the next block is decoded. */
  def batchOf(block: Block, wanted: Wanted): ColumnarBatch = {
    val chosen = choose(block, wanted)
    for (rows <- chosen; data <- batched) data.keep(rows)
    batch.setNumRows(chosen.fold(block.rows)(_.length))
    batch
  }

  /** Nothing for all rows. */
  private def choose(block: Block, wanted: Wanted): Option[Array[Int]] = {
    val isShared = wanted.bucket >= 0 && block.firstBucket != block.lastBucket
    if (!isShared && wanted.nulls.isEmpty && block.keys.isEmpty && files == null) block.selection
    else {
      val selection = block.selection.orNull
      val tested = wanted.nulls.map(test => primitives(run.columns(test._1).first)).orNull
      val wantsNull = wanted.nulls.exists(_._2)
      val keys = block.keys.orNull
      val chosen = new Array[Int](block.wantedRows)
      var count, i = 0
      while (i < chosen.length) {
        val at = if (selection == null) i else selection(i)
        val isWanted = (!isShared || primitives(0).numbers(at) == wanted.bucket) &&
          (tested == null || tested.isPresent(at) != wantsNull) &&
          (keys == null || keys.contains(primitives(_).scalarAt(at)))
        chosen(count) = at
        if (isWanted && (files == null || isLive(at))) count += 1
        i += 1
      }
      if (count == block.rows) None else Some(java.util.Arrays.copyOf(chosen, count))
    }
  }

  private def fileOf(at: Int): LiveFile = files(primitives(run.filePrimitive).numbers(at))

  private def isLive(at: Int): Boolean = {
    val live = fileOf(at)
    live != null && (live.dropped == null || !live.dropped.contains(primitives(run.positionPrimitive).numbers(at))) &&
    (live.equalityDeletes.length == 0 || !isDeletedByEquality(live, at))
  }

  private def isDeletedByEquality(live: LiveFile, at: Int): Boolean = live.equalityDeletes.exists { deletes =>
    comparedRow.clear()
    for (id <- deletes.columns.iterator.map(_.root.id))
      Scalars.write(run.compared.get(id).fold(live.file.constants(id))(primitives(_).scalarAt(at)), comparedRow)
    deletes.removes(comparedRow, live.file.sequence)
  }

  /** Puts what a live entry's file gives into the row. */
  private def setFileOf(at: Int): Unit = {
    val live = fileOf(at)
    for (i <- constantPlaces.indices) row.update(constantPlaces(i), live.constants(i))
    if (withPointers) {
      row.setInt(columns.size, live.file.number)
      row.setLong(columns.size + 1, primitives(run.positionPrimitive).numbers(at))
    }
  }
}
