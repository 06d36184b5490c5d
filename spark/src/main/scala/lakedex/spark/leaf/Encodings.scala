package lakedex.spark.leaf

import java.util.Arrays

import lakedex.spark.core.Out

/** The Parquet encodings of src/index/runs/encodings.cc. Decoders may look `Padding` bytes past their input. */
private[lakedex] object Encodings {
  final val Padding = 16
  private final val MiniblockValues = 32
  private final val Miniblocks = 4
  private final val BlockValues = MiniblockValues * Miniblocks

  private def bitWidth(bits: Long): Int = 64 - java.lang.Long.numberOfLeadingZeros(bits)

  /** DELTA_BINARY_PACKED. With `narrow`, differences wrap at 32 bits. */
  def encodeDeltas(values: Array[Long], count: Int, narrow: Boolean, out: Out): Unit = {
    out.varint(BlockValues).varint(Miniblocks).varint(count).zigzag(if (count == 0) 0 else values(0))
    val deltas = new Array[Long](BlockValues)
    val usedBits = new Array[Long](Miniblocks)
    for (first <- 1 until count by BlockValues) {
      val size = math.min(BlockValues, count - first)
      var least = Long.MaxValue
      var i = 0
      while (i < size) {
        val wide = values(first + i) - values(first + i - 1)
        deltas(i) = if (narrow) wide.toInt.toLong else wide
        least = math.min(least, deltas(i))
        i += 1
      }
      Arrays.fill(deltas, size, BlockValues, 0L)
      Arrays.fill(usedBits, 0L)
      while (i > 0) {
        i -= 1
        deltas(i) -= least
        usedBits(i / MiniblockValues) |= deltas(i)
      }
      out.zigzag(least)
      usedBits.foreach(bits => out.byte(bitWidth(bits)))
      for (at <- 0 until size by MiniblockValues) pack(deltas, at, bitWidth(usedBits(at / MiniblockValues)), out)
    }
  }

  private def pack(values: Array[Long], from: Int, width: Int, out: Out): Unit = {
    val buffer = out.reserve(width * MiniblockValues / 8)
    var word = 0L
    var used = 0
    var i = from
    while (i < from + MiniblockValues) {
      word |= values(i) << used
      used += width
      if (used >= 64) {
        buffer.putLong(word)
        used -= 64
        word = if (used == 0) 0L else values(i) >>> (width - used)
      }
      i += 1
    }
    if (used > 0) buffer.putInt(word.toInt)
  }

  def decodeDeltas(in: PageIn, narrow: Boolean, values: Array[Long], count: Int): Unit = {
    if (in.varint() != BlockValues || in.varint() != Miniblocks || in.varint() != count)
      throw new DamagedPage("a page's header does not fit its values")
    val first = in.zigzag()
    if (count > 0) values(0) = first
    var done = 1
    while (done < count) {
      val least = in.zigzag()
      val widths = in.skip(Miniblocks)
      var miniblock = 0
      while (miniblock < Miniblocks && done < count) {
        val width = in.array(widths + miniblock) & 0xff
        if (width > 64) throw new DamagedPage("a bit width is over 64")
        val packed = in.skip(width * MiniblockValues / 8)
        val end = math.min(done + MiniblockValues, count)
        if (width == 0 && least == 0) Arrays.fill(values, done, end, values(done - 1))
        else addUp(in, packed, width, least, values, done, end)
        done = end
        miniblock += 1
      }
    }
    var i = if (narrow) 0 else count
    while (i < count) {
      values(i) = values(i).toInt.toLong
      i += 1
    }
  }

  /** Carries the values on by one miniblock's differences. */
  private def addUp(in: PageIn, packed: Int, width: Int, least: Long, values: Array[Long], from: Int,
      end: Int): Unit = {
    val buffer = in.buffer
    val mask = if (width == 64) -1L else (1L << width) - 1
    var value = values(from - 1)
    var bit = 0
    var i = from
    while (i < end) {
      val at = packed + (bit >> 3)
      var word = buffer.getLong(at) >>> (bit & 7)
      if (width > 57 && width + (bit & 7) > 64) word |= (buffer.get(at + 8) & 0xffL) << (64 - (bit & 7))
      value += least + (word & mask)
      values(i) = value
      bit += width
      i += 1
    }
  }

  /** The RLE and bit-packing hybrid, after its length. */
  def encodeLevels(levels: Array[Byte], count: Int, maxLevel: Int, out: Out): Unit = {
    val runs = new Out
    if (Arrays.equals(levels, 0, count - 1, levels, 1, count)) runs.varint(count.toLong << 1).byte(levels(0))
    else {
      val width = bitWidth(maxLevel)
      runs.varint(((count + 7L) / 8) << 1 | 1)
      for (first <- 0 until count by 8) {
        var word = 0L
        for (i <- 0 until math.min(8, count - first)) word |= (levels(first + i) & 0xffL) << (i * width)
        for (i <- 0 until width) runs.byte((word >>> (8 * i)).toInt)
      }
    }
    out.fixed32(runs.size).raw(runs)
  }

  def decodeLevels(in: PageIn, maxLevel: Int, levels: Array[Byte], count: Int): Unit = {
    val width = bitWidth(maxLevel)
    val runs = in.take(in.fixed32())
    def checked(level: Int): Byte = if (level > maxLevel) throw new DamagedPage("a level is too high") else level.toByte
    var done = 0
    while (done < count) {
      val header = runs.varint()
      if ((header & 1) == 0) {
        val stop = done + math.min(header >>> 1, count - done).toInt
        Arrays.fill(levels, done, stop, checked(runs.byte()))
        done = stop
      } else {
        val packed = runs.skipItems(header >>> 1, width)
        val stop = done + math.min((header >>> 1) * 8, count - done).toInt
        var bit = 0L
        while (done < stop) {
          val word = runs.buffer.getShort(packed + (bit >> 3).toInt) >> (bit.toInt & 7)
          levels(done) = checked(word & ((1 << width) - 1))
          bit += width
          done += 1
        }
      }
    }
  }
}
