package lakedex.spark.leaf

import java.lang.Double.{doubleToRawLongBits, longBitsToDouble}
import java.lang.Float.{floatToRawIntBits, intBitsToFloat}
import java.util.Arrays
import java.util.zip.CRC32

import lakedex.spark.core.{In, Out, Scalars}

/** The bodies of data pages before compression, as in src/index/runs/page.cc. */
private[lakedex] object Pages {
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

  /** Byte strings stay in the input's array. */
  def decode(in: In, slots: Int, data: PrimitiveData): Unit = {
    val primitive = data.primitive
    data.reserve(slots)
    data.size = slots
    if (primitive.maxRepetition > 0) Encodings.decodeLevels(in, primitive.maxRepetition, data.repetitions, slots)
    if (primitive.maxDefinition > 0) Encodings.decodeLevels(in, primitive.maxDefinition, data.definitions, slots)
    val values = data.numbers
    val count = countPresent(data)
    primitive.physical match {
      case Physical.Bool => for (i <- 0 until count) values(i) = (in.array(in.position + i / 8) >> (i % 8)) & 1L
      case Physical.Int32 | Physical.Bytes => Encodings.decodeDeltas(in, narrow = true, values, count)
      case Physical.Int64 => Encodings.decodeDeltas(in, narrow = false, values, count)
      case Physical.Float32 =>
        for (i <- 0 until count) values(i) = doubleToRawLongBits(intBitsToFloat(in.fixed32()).toDouble)
      case Physical.Float64 => for (i <- 0 until count) values(i) = in.fixed64()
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
