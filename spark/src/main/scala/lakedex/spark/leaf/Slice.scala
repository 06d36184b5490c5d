package lakedex.spark.leaf

import org.apache.hadoop.fs.FSDataInputStream

import lakedex.spark.core.In

/** Entries that one task reads: a block, or for a large plan blocks of a leaf. */
private[lakedex] sealed trait Slice {
  def run: Int
  def wantedRows: Int
  def firstBucket: Int
  def lastBucket: Int

  /** Those to read, and what the wanted rows of them unpack to. */
  def bytes: Long
  def plainBytes: Long
}

/** Where the body of one primitive column of a block is. */
private[lakedex] final case class Page(offset: Long, storedSize: Int, plainSize: Int, slots: Int, crc: Int) {
  def end: Long = offset + storedSize
}

/** Up to 1,024 entries of a leaf, with the pages of the primitive columns that are wanted.
  *
  * @param selection the rows to read, if the driver has chosen them
  * @param bodies the pages' bytes, if the driver has read them
  * @param keys those that are wanted, if it has others too. They are its first primitive columns.
  */
private[lakedex] final case class Block(run: Int, path: String, rows: Int, firstBucket: Int, lastBucket: Int,
    pages: Array[Page], selection: Option[Array[Int]], bodies: Option[Array[Byte]], keys: Option[KeyRange] = None)
    extends Slice {
  override def wantedRows: Int = selection.fold(rows)(_.length)
  override def bytes: Long = pages.map(_.storedSize.toLong).sum
  override def plainBytes: Long = pages.map(_.plainSize.toLong).sum * wantedRows / rows
}

private[lakedex] object Block {
  def read(in: In, leaves: Seq[String]): Block = Block(
    in.int(),
    leaves(in.int()),
    in.int(),
    in.int(),
    in.int(),
    in.list(Page(in.varint(), in.int(), in.int(), in.int(), in.fixed32())).toArray,
    in.optional(in.list(in.int()).toArray),
    in.optional(in.bytes())
  )
}

/** What the leaves of a run have in common.
  *
  * @param stem the path of its files, without their endings
  * @param wanted the primitive columns that are read
  */
private[lakedex] final case class LeafFormat(stem: String, ownDirectories: Boolean, keyCount: Int, isHashed: Boolean,
    primitiveCount: Int, wanted: Seq[Int]) {
  def pathOf(leaf: Leaf): String = LeafFormat.pathOf(stem, leaf.number)
  def directoryPathOf(leaf: Leaf): String = if (ownDirectories) pathOf(leaf) else s"$stem.run"
}

private[lakedex] object LeafFormat {
  def read(in: In): LeafFormat = LeafFormat(in.text(), in.flag(), in.int(), in.flag(), in.int(), in.list(in.int()))
  def pathOf(stem: String, number: Long): String = s"$stem-$number.parquet"
}

/** Blocks of a leaf, which the task looks up in the leaf's directory. Its sizes are estimates.
  *
  * @param spans pairs of a block's number and a count
  */
private[lakedex] final case class Leaf(run: Int, number: Long, wantedRows: Int, bytes: Long, plainBytes: Long,
    firstBucket: Int, lastBucket: Int, directory: Section, spans: Array[Int])
    extends Slice {

  /** Those that may have one of the keys.
    *
    * @param stream of the file that has the directory
    */
  def blocks(format: LeafFormat, keys: KeyRange, stream: FSDataInputStream): Vector[Block] = {
    val stored = new Array[Byte](directory.size)
    stream.readFully(directory.offset, stored)
    if (Pages.checksum(stored, 0, stored.length) != directory.crc) throw new DamagedPage("a checksum is wrong")
    val (all, path) = (new Directory(stored, format.keyCount, format.primitiveCount), format.pathOf(this))
    def bucketOf(key: Seq[Any]) = if (format.isHashed) key.head.asInstanceOf[Long].toInt else 0
    for {
      span <- spans.grouped(2).toVector
      block <- span(0) until span(0) + span(1)
      (first, last) = all.bounds(block)
      if !keys.startsAfter(last) && !keys.endsBefore(first)
    } yield Block(
      run,
      path,
      all.rowsOf(block),
      bucketOf(first),
      bucketOf(last),
      format.wanted.map(all.pageOf(block, _)).toArray,
      None,
      None,
      Some(keys).filterNot(_ => keys.contains(first) && keys.contains(last))
    )
  }
}

private[lakedex] object Leaf {
  def read(in: In): Leaf = Leaf(in.int(), in.varint(), in.int(), in.varint(), in.varint(), in.int(), in.int(),
    Section.read(in), Array.fill(2 * in.int())(in.int()))
}
