package lakedex.spark.core

import java.io.{ByteArrayInputStream, DataInputStream}

import org.roaringbitmap.longlong.Roaring64NavigableMap

/** A table's data file, and the rows of it that are not wanted.
  *
  * @param constants the scalars that its partition gives, by field id
  * @param dropped a portable Roaring bitmap of positions, or empty
  * @param equality the places of the equality deletes that apply, in a list that comes with the file
  */
private[lakedex] final case class DataFile(number: Int, path: String, bytes: Long, rows: Long, format: String,
    sequence: Long, constants: Map[Int, Any], dropped: Array[Byte], equality: Seq[Int]) {

  /** Null if no position is dropped. */
  def droppedPositions(): Roaring64NavigableMap = if (dropped.isEmpty) null else DataFile.positionsIn(dropped)
}

private[lakedex] object DataFile {
  def positionsIn(bitmap: Array[Byte]): Roaring64NavigableMap = {
    val positions = new Roaring64NavigableMap()
    positions.deserializePortable(new DataInputStream(new ByteArrayInputStream(bitmap)))
    positions
  }

  def read(in: In): DataFile = DataFile(
    in.int(),
    in.text(),
    in.varint(),
    in.varint(),
    in.text().intern(),
    in.zigzag(),
    in.list(in.zigzag().toInt -> Scalars.read(in)).toMap,
    in.bytes(),
    in.list(in.int())
  )
}
