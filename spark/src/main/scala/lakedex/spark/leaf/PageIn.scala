package lakedex.spark.leaf

import java.io.IOException

import lakedex.spark.core.In

private[lakedex] final class DamagedPage(what: String) extends IOException(what)

/** Reads bytes that may be damaged. What follows `end` in the array is left from other pages, and never used. */
private[lakedex] final class PageIn(bytes: Array[Byte], from: Int, end: Int) extends In(bytes, from) {
  def remaining: Int = end - position

  override def skip(count: Int): Int = {
    if (count < 0 || count > remaining) throw new DamagedPage("a page ends too early")
    super.skip(count)
  }

  /** Skips `count` items of `size` bytes each. */
  def skipItems(count: Long, size: Int): Int = {
    if (count > remaining / size) throw new DamagedPage("a page ends too early")
    skip(count.toInt * size)
  }

  /** The next `count` bytes. */
  def take(count: Int): PageIn = new PageIn(array, skip(count), position)

  override def varint(): Long = {
    val first = position
    val value = super.varint()
    if (position - first > 10) throw new DamagedPage("a number is too long")
    value
  }
}
