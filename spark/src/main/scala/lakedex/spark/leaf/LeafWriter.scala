package lakedex.spark.leaf

import org.apache.spark.sql.catalyst.InternalRow

import lakedex.spark.core.{Field, In, Out, Scalars}

/** The columns of a run's leaves in their stored order, the row pointer's among them.
  *
  * @param boundsAreExtremes whether a block's bounds are each key's least and greatest value, as in the z-order
  */
private[lakedex] final case class Layout(fields: Seq[Field], keyCount: Int, boundsAreExtremes: Boolean,
    primitives: Seq[PrimitiveColumn], footer: Array[Byte])

private[lakedex] object Layout {
  def read(in: In): Layout =
    Layout(in.list(Field.read(in)), in.int(), in.flag(), in.list(PrimitiveColumn.read(in)), in.bytes())
}

/** Turns sorted entries into leaves, as src/index/runs/run_writer.cc does.
  *
  * @param ownDirectories whether each leaf holds its directory
  * @param save gets each leaf, its directory in the stored form or else `Directory.summary`, and whether it has an
  *   ancient date or timestamp
  */
private[lakedex] final class LeafWriter(layout: Layout, ownDirectories: Boolean,
    save: (Out, Array[Byte], Boolean) => Unit) {
  import LeafWriter._

  private val primitives = layout.primitives.map(new PrimitiveData(_)).toArray
  private val shredders = {
    val firsts = layout.fields.scanLeft(0)(_ + _.primitiveCount)
    layout.fields.indices.map { i =>
      val isPointer = i == layout.keyCount || i == layout.keyCount + 1
      new Shredder(layout.fields(i), primitives.slice(firsts(i), firsts(i + 1)).toList, required = isPointer)
    }.toArray
  }
  private val leaf, page, compressed, bounds, pages = new Out
  private var footer = new LeafFooter(layout.footer)
  private var blocks = 0
  private var hasAncient = false

  def add(entry: InternalRow): Unit = {
    var i = 0
    while (i < shredders.length) {
      shredders(i).add(entry, i, 0)
      i += 1
    }
    var isFull = primitives(0).size == BlockRows
    i = 0
    while (i < primitives.length) {
      isFull ||= primitives(i).written.size + 8L * primitives(i).size > BlockValueBytes
      i += 1
    }
    if (isFull) flushBlock()
    if (leaf.size >= LeafBytes) flushLeaf()
  }

  def finish(): Unit = {
    if (primitives(0).size > 0) flushBlock()
    if (blocks > 0) flushLeaf()
  }

  private def flushBlock(): Unit = {
    if (blocks == 0) leaf.fixed32(LeafFooter.Magic)
    val rows = primitives(0).size
    val ends = (0 until layout.keyCount).map(key => if (layout.boundsAreExtremes) extremesOf(key) else (0, rows - 1))
    for (key <- ends.indices) primitives(key).writeScalar(ends(key)._1, bounds)
    for (key <- ends.indices) primitives(key).writeScalar(ends(key)._2, bounds)
    hasAncient ||= primitives.exists(_.hasAncient)
    primitives.foreach(flushPage)
    footer.endBlock(rows, leaf.size)
    blocks += 1
  }

  /** The rows with the least and the greatest value, where NULL is the greatest. */
  private def extremesOf(key: Int): (Int, Int) = {
    val (data, rows) = (primitives(key), 0 until primitives(key).size)
    val order = Scalars.order.on[Int](rows.map(data.scalarAt))
    (rows.min(order), rows.max(order))
  }

  private def flushPage(data: PrimitiveData): Unit = {
    page.clear()
    Pages.encode(data, page)
    val body = Pages.storedBody(data.primitive, page, compressed)
    val crc = Pages.checksum(body.array, 0, body.size)
    val start = leaf.size
    footer.startPage(data.primitive, data.size, page.size, body.size, crc, leaf)
    pages.varint(leaf.size - start).varint(body.size).varint(page.size).varint(data.size).fixed32(crc)
    leaf.raw(body)
    data.clear()
  }

  private def flushLeaf(): Unit = {
    var directory = new Out().varint(blocks).raw(bounds).raw(pages).toArray
    if (ownDirectories) {
      val place = Section(leaf.size, directory.length, Pages.checksum(directory, 0, directory.length))
      leaf.raw(directory)
      directory = new Directory(directory, layout.keyCount, primitives.length).summary(place, layout.boundsAreExtremes)
    }
    footer.appendTo(leaf)
    save(leaf, directory, hasAncient)
    Seq(leaf, bounds, pages).foreach(_.clear())
    footer = new LeafFooter(layout.footer)
    blocks = 0
    hasAncient = false
  }
}

private object LeafWriter {
  private final val BlockRows = 1024
  private final val BlockValueBytes = 1 << 20
  private final val LeafBytes = 16 << 20
}
