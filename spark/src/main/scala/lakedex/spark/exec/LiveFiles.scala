package lakedex.spark.exec

import org.apache.spark.sql.types.DataType
import org.roaringbitmap.longlong.Roaring64NavigableMap

import lakedex.spark.core.{DataFile, EqualityDeletes, Field, In, Scalars}

/** @param dropped null if no position is
  * @param constants Catalyst's values of the columns that its partition gives
  */
private[lakedex] final class LiveFile(val file: DataFile, val dropped: Roaring64NavigableMap,
    val equalityDeletes: Array[EqualityDeletes], val constants: Array[Any])

/** The data files whose entries count in one run. There may be a million, so they travel encoded, and the tasks of an
  * executor share those that they have opened.
  *
  * @param encoded for each file, its number in the run and a DataFile as a string
  * @param constants the columns to take from the files' partitions
  */
private[lakedex] final class LiveFiles(encoded: Array[Byte], equalityDeletes: Seq[EqualityDeletes],
    constants: Seq[(Field, DataType)])
    extends Serializable {

  /** By number: where the DataFile starts, or 0. */
  @transient private lazy val starts: Array[Int] = {
    def each(visit: (Int, Int) => Unit): Unit = {
      val in = new In(encoded)
      while (in.position < encoded.length) visit(in.int(), in.skip(in.int()))
    }
    var last = -1
    each((number, _) => last = math.max(last, number))
    val found = new Array[Int](last + 1)
    each(found.update)
    found
  }

  /** Tasks may race to fill it. A LiveFile has only final fields, so any of theirs will do. */
  @transient private lazy val opened = new Array[LiveFile](starts.length)

  /** Null if its entries do not count. */
  def apply(number: Long): LiveFile =
    if (number < 0 || number >= opened.length) null
    else {
      val known = opened(number.toInt)
      if (known != null || starts(number.toInt) == 0) known else open(number.toInt)
    }

  private def open(number: Int): LiveFile = {
    val file = DataFile.read(new In(encoded, starts(number)))
    val values = constants.map { case (field, as) => Scalars.toCatalyst(file.constants(field.id), as, field.isUuid) }
    val live = new LiveFile(file.copy(dropped = Array.emptyByteArray), file.droppedPositions(),
      file.equality.map(equalityDeletes).toArray, values.toArray)
    opened(number) = live
    live
  }
}
