package lakedex.spark.leaf

import java.io.Closeable

import scala.collection.mutable

import org.apache.hadoop.fs.FSDataInputStream

/** Reads, checks and decodes blocks in their order. Pages that lie near each other are fetched together. */
private[lakedex] final class BlockReader(blocks: IndexedSeq[Block], open: String => FSDataInputStream)
    extends Closeable {
  private var path = ""
  private var stream: Option[FSDataInputStream] = None
  private var window = Array.emptyByteArray
  private var windowStart, windowEnd = 0L

  /** By primitive column. Byte strings stay in them. */
  private val plains = mutable.LongMap.empty[Array[Byte]]

  def decode(number: Int, into: Seq[PrimitiveData]): Unit = {
    val block = blocks(number)
    var passed = 0
    for (i <- block.pages.indices) {
      val page = block.pages(i)
      val start = if (block.bodies.isDefined) passed else fetch(number, i)
      val stored = block.bodies.getOrElse(window)
      passed += page.storedSize
      if (Pages.checksum(stored, start, page.storedSize) != page.crc) throw new DamagedPage("a checksum is wrong")
      val plain = Pages.unpack(page, stored, start, plains.getOrElse(i, Array.emptyByteArray))
      plains(i) = plain.array
      Pages.decode(plain, page.slots, into(i))
    }
  }

  /** Returns where the page is in the window. */
  private def fetch(number: Int, place: Int): Int = {
    val block = blocks(number)
    val page = block.pages(place)
    if (block.path != path) {
      close()
      stream = Some(open(block.path))
      path = block.path
    }
    if (page.offset < windowStart || page.end > windowEnd) {
      val later = (number + 1 until blocks.size).iterator.map(blocks).takeWhile(_.path == path).flatMap(_.pages)
      var end = page.end
      (block.pages.iterator.drop(place + 1) ++ later).takeWhile { next =>
        next.offset >= end && next.offset - end <= BlockReader.LargestGap && end - page.offset < BlockReader.WindowBytes
      }.foreach(next => end = next.end)
      windowStart = page.offset
      windowEnd = end
      val size = (end - windowStart).toInt
      // The file must prove a large size before memory is taken for it.
      if (size > BlockReader.UnprovenBytes) stream.get.readFully(end - 1, new Array[Byte](1))
      window = Pages.withRoom(window, size)
      stream.get.readFully(windowStart, window, 0, size)
    }
    (page.offset - windowStart).toInt
  }

  override def close(): Unit = {
    stream.foreach(_.close())
    stream = None
    windowEnd = 0
  }
}

private[lakedex] object BlockReader {
  private final val LargestGap = 32 << 10
  private final val WindowBytes = 2 << 20
  private final val UnprovenBytes = 16 << 20
}
