package lakedex.spark.leaf

import java.lang.Double.{doubleToRawLongBits, longBitsToDouble}
import java.lang.Float.floatToRawIntBits
import java.util.Arrays
import java.util.zip.CRC32

import net.jpountz.lz4.{LZ4Exception, LZ4Factory}

import lakedex.spark.core.{Out, Scalars}

/** The bodies of data pages, as in src/index/runs/page.cc. Whatever is wrong with one gives a `DamagedPage`. */
private[lakedex] object Pages {
  private final val MostPageBytes = 2000000000
  private final val BestRatio = 256
  private val lz4 = LZ4Factory.fastestInstance()

  def checksum(bytes: Array[Byte], from: Int, count: Int): Int = {
    val crc = new CRC32
    crc.update(bytes, from, count)
    crc.getValue.toInt
  }

  /** Leaves `data` fit only to be cleared. */
  def encode(data: PrimitiveData, out: Out): Unit = {
    val primitive = data.primitive
    if (primitive.maxRepetition > 0) Encodings.encodeLevels(data.repetitions, data.size, primitive.maxRepetition, out)
    if (primitive.maxDefinition > 0) Encodings.encodeLevels(data.definitions, data.size, primitive.maxDefinition, out)
    val values = data.numbers
    val count = gather(data)
    primitive.physical match {
      case Physical.Bool =>
        for (first <- 0 until count by 8)
          out.byte((0 until math.min(8, count - first)).map(i => values(first + i).toInt << i).sum)
      case Physical.Int32 | Physical.Bytes => Encodings.encodeDeltas(values, count, narrow = true, out)
      case Physical.Int64 => Encodings.encodeDeltas(values, count, narrow = false, out)
      case Physical.Float32 =>
        for (i <- 0 until count) out.fixed32(floatToRawIntBits(longBitsToDouble(values(i)).toFloat))
      case Physical.Float64 => for (i <- 0 until count) out.fixed64(values(i))
      case Physical.Fixed16 =>
    }
    out.raw(data.written)
  }

  /** The body to store for an encoded page: `page` itself, or `compressed`. */
  def storedBody(primitive: PrimitiveColumn, page: Out, compressed: Out): Out =
    if (primitive.holdsIntegers) page
    else {
      compressed.clear()
      val most = lz4.fastCompressor().maxCompressedLength(page.size)
      val buffer = compressed.reserve(most)
      buffer.position(lz4.fastCompressor().compress(page.array, 0, page.size, buffer.array(), 0, most))
      if (compressed.size < page.size - page.size / 8) compressed else page
    }

  /** The encoded page of a stored body. It is in `buffer`, if that is large enough. */
  def unpack(page: Page, stored: Array[Byte], start: Int, buffer: Array[Byte]): PageIn = {
    if (page.plainSize > MostPageBytes || page.plainSize / BestRatio > page.storedSize)
      throw new DamagedPage("a page states a size that it cannot unpack to")
    val plain = withRoom(buffer, page.plainSize + Encodings.Padding)
    if (page.storedSize < page.plainSize) {
      val size =
        try lz4.safeDecompressor().decompress(stored, start, page.storedSize, plain, 0, page.plainSize)
        catch { case _: LZ4Exception => -1 }
      if (size != page.plainSize) throw new DamagedPage("a page's LZ4 data is not valid")
    } else System.arraycopy(stored, start, plain, 0, page.plainSize)
    new PageIn(plain, 0, page.plainSize)
  }

  /** `buffer`, or a larger one without its contents. It gets some spare room, unless that would overflow. */
  def withRoom(buffer: Array[Byte], size: Int): Array[Byte] =
    if (buffer.length >= size) buffer else new Array[Byte](math.max(size, size + size / 4))

  /** Byte strings stay in the input's array. */
  def decode(in: PageIn, slots: Int, data: PrimitiveData): Unit = {
    val primitive = data.primitive
    data.reserve(slots)
    data.size = slots
    if (primitive.maxRepetition > 0) Encodings.decodeLevels(in, primitive.maxRepetition, data.repetitions, slots)
    if (primitive.maxDefinition > 0) Encodings.decodeLevels(in, primitive.maxDefinition, data.definitions, slots)
    val values = data.numbers
    val count = countPresent(data)
    primitive.physical match {
      case Physical.Bool =>
        val bits = in.skipItems((count + 7L) / 8, 1)
        for (i <- 0 until count) values(i) = (in.array(bits + i / 8) >> (i % 8)) & 1L
      case Physical.Int32 | Physical.Bytes => Encodings.decodeDeltas(in, narrow = true, values, count)
      case Physical.Int64 => Encodings.decodeDeltas(in, narrow = false, values, count)
      case Physical.Float32 =>
        val first = in.skipItems(count, 4)
        for (i <- 0 until count) values(i) = doubleToRawLongBits(in.buffer.getFloat(first + 4 * i).toDouble)
      case Physical.Float64 =>
        val first = in.skipItems(count, 8)
        for (i <- 0 until count) values(i) = in.buffer.getLong(first + 8 * i)
      case Physical.Fixed16 => Arrays.fill(values, 0, count, Scalars.WideBytes.toLong)
    }
    spread(data, count)
    if (primitive.holdsBytes) {
      data.bytes = in.array
      var slot = 0
      while (slot < slots) {
        data.starts(slot) = in.skip(values(slot).toInt)
        slot += 1
      }
    }
    if (in.remaining > 0) throw new DamagedPage("a page goes on after its values")
  }

  private def countPresent(data: PrimitiveData): Int = {
    val isUniform = Arrays.equals(data.definitions, 0, data.size - 1, data.definitions, 1, data.size)
    var count = if (isUniform && data.isPresent(0)) data.size else 0
    var slot = if (isUniform) data.size else 0
    while (slot < data.size) {
      if (data.isPresent(slot)) count += 1
      slot += 1
    }
    count
  }

  /** Moves the values that are present to the front, and counts them. */
  private def gather(data: PrimitiveData): Int = {
    var count = 0
    var slot = 0
    while (slot < data.size) {
      data.numbers(count) = data.numbers(slot)
      if (data.isPresent(slot)) count += 1
      slot += 1
    }
    count
  }

  private def spread(data: PrimitiveData, present: Int): Unit = {
    var left = present
    var slot = data.size
    while (slot > left) {
      slot -= 1
      if (data.isPresent(slot)) left -= 1
      data.numbers(slot) = if (data.isPresent(slot)) data.numbers(left) else 0L
    }
  }
}
