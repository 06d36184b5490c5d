package lakedex.spark.exec

import lakedex.spark.core.{DataFile, In}
import lakedex.spark.leaf.{Block, PrimitiveColumn}

/** Where a run has a column.
  *
  * @param first a place among the primitive columns that are read, or -1 if each file's partition gives the value
  * @param isWholeMap whether the primitive columns hold a map, of which the column is one value
  */
private[lakedex] final case class Stored(first: Int, isWholeMap: Boolean) {
  def isOwnPrimitive: Boolean = first >= 0 && !isWholeMap
}

/** How to read the blocks of one run. A primitive column that is not read has the place -1.
  *
  * @param files if set, only the entries of these count; by their numbers in the run
  */
private[lakedex] final case class RunRead(primitives: Seq[PrimitiveColumn], filePrimitive: Int, positionPrimitive: Int,
    columns: Seq[Stored], files: Option[Map[Int, DataFile]])

/** Entries to read from runs: see src/jni/entries.cc. */
private[lakedex] final case class Entries(runs: Seq[RunRead], blocks: Vector[Block])

private[lakedex] object Entries {
  def read(in: In): Entries = {
    def place() = in.zigzag().toInt
    val runs = in.list(RunRead(in.list(PrimitiveColumn.read(in)), place(), place(), in.list(Stored(place(), in.flag())),
        in.optional(in.list(in.int() -> DataFile.read(in)).toMap)))
    val leaves = in.list(in.text())
    Entries(runs, in.list(Block.read(in, leaves)))
  }
}
