package lakedex.spark.leaf

import lakedex.spark.core.{In, Out, Scalars}

/** Some bytes of a file, with their checksum: see src/index/section.h. */
private[lakedex] final case class Section(offset: Long, size: Int, crc: Int) {
  def write(out: Out): Out = out.varint(offset).varint(size).fixed32(crc)
}

private[lakedex] object Section {
  def read(in: In): Section = Section(in.varint(), in.int(), in.fixed32())
}

/** The keys from `from` on and below `to`, as scalars. An empty key sets no bound. */
private[lakedex] final case class KeyRange(from: Seq[Any], to: Seq[Any]) {
  def startsAfter(key: Int => Any): Boolean = from.nonEmpty && isBelow(key, from)
  def endsBefore(key: Int => Any): Boolean = to.nonEmpty && !isBelow(key, to)
  def contains(key: Int => Any): Boolean = !startsAfter(key) && !endsBefore(key)

  private def isBelow(key: Int => Any, bound: Seq[Any]): Boolean =
    bound.indices.iterator.map(i => Scalars.order.compare(key(i), bound(i))).find(_ != 0).exists(_ < 0)
}

private[lakedex] object KeyRange {
  val All: KeyRange = KeyRange(Nil, Nil)

  def read(in: In): KeyRange = KeyRange(in.list(Scalars.read(in)), in.list(Scalars.read(in)))
}

/** A leaf's blocks, as src/index/runs/directory.cc stores them. Its bytes have passed their checksum. */
private[lakedex] final class Directory(bytes: Array[Byte], keyCount: Int, primitiveCount: Int) {
  private val in = new In(bytes)

  /** Of each block, its first and its last key. */
  val bounds: Vector[(Vector[Any], Vector[Any])] = in.list((key(), key()))

  private val pages: Array[Page] = {
    var end = java.lang.Integer.BYTES.toLong
    Array.fill(bounds.size * primitiveCount) {
      val page = Page(end + in.int(), in.int(), in.int(), in.int(), in.fixed32())
      end = page.end
      page
    }
  }

  def pageOf(block: Int, primitive: Int): Page = pages(block * primitiveCount + primitive)
  def rowsOf(block: Int): Int = pageOf(block, 0).slots

  /** What the run's header says of the leaf, for src/jni/engine.cc.
    *
    * @param boundsAreExtremes see `Layout`
    */
  def summary(place: Section, boundsAreExtremes: Boolean): Array[Byte] = {
    val out = place.write(new Out().varint(bounds.indices.map(rowsOf(_).toLong).sum).varint(bounds.size)).varint(1)
    val (firsts, lasts) = bounds.unzip
    val around =
      if (!boundsAreExtremes) firsts.head ++ lasts.last
      else firsts.transpose.map(_.min(Scalars.order)) ++ lasts.transpose.map(_.max(Scalars.order))
    around.foreach(Scalars.write(_, out))
    out.toArray
  }

  private def key(): Vector[Any] = Vector.fill(keyCount)(Scalars.read(in))
}
