package lakedex.spark.exec

import lakedex.spark.core.{EqualityDeletes, In}
import lakedex.spark.leaf._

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
  * @param compared by field id, the places of the columns that equality deletes compare
  * @param files if set, only the entries of these count: see `LiveFiles`
  */
private[lakedex] final case class RunRead(primitives: Seq[PrimitiveColumn], filePrimitive: Int, positionPrimitive: Int,
    columns: Seq[Stored], compared: Map[Int, Int], format: LeafFormat, files: Option[Array[Byte]])

/** Entries to read from runs: see src/jni/entries.cc.
  *
  * @param slices either blocks or leaves, run by run in the order of their keys
  */
private[lakedex] final case class Entries(runs: Seq[RunRead], equalityDeletes: Seq[EqualityDeletes],
    slices: Vector[Slice]) {

  /** Whether the driver has read all the pages. */
  def areAtHand: Boolean = slices.forall {
    case block: Block => block.bodies.isDefined
    case _ => false
  }
}

private[lakedex] object Entries {
  val Empty: Entries = Entries(Nil, Nil, Vector.empty)

  def read(in: In): Entries = {
    def place() = in.zigzag().toInt
    val runs = in.list(RunRead(
        in.list(PrimitiveColumn.read(in)),
        place(),
        place(),
        in.list(Stored(place(), in.flag())),
        in.list(place() -> place()).toMap,
        LeafFormat.read(in),
        in.optional(in.bytes())
      ))
    val (equalityDeletes, paths) = (in.list(EqualityDeletes.read(in)), in.list(in.text()))
    Entries(runs, equalityDeletes, in.list[Slice](Block.read(in, paths)) ++ in.list(Leaf.read(in)))
  }
}

/** What one task reads: the entries of the slices that have these keys. */
private[lakedex] final case class EntryTask(slices: Vector[Slice], keys: KeyRange = KeyRange.All)

private[lakedex] object EntryTask {

  /** The tasks of a merge of all leaves: see src/maintenance/merge_plan.h. */
  def readMerge(in: In, entries: => Entries): Vector[EntryTask] = {
    lazy val byRun = entries.slices.groupBy(_.run)
    in.list {
      val keys = KeyRange.read(in)
      val leaves = in.list((in.int(), in.int(), in.int()))
      EntryTask(leaves.flatMap { case (run, first, count) => byRun(run).slice(first, first + count) }, keys)
    }
  }
}
