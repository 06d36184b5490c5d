package lakedex.spark.leaf

import java.math.BigInteger
import java.util.Arrays

import lakedex.spark.core.{In, Out, Scalars}

/** Parquet's physical types, with its numbers. */
private[lakedex] object Physical {
  final val Bool = 0
  final val Int32 = 1
  final val Int64 = 2
  final val Float32 = 4
  final val Float64 = 5
  final val Bytes = 6
  final val Fixed16 = 7
}

/** One Parquet column of a leaf: see src/index/runs/layout.h. */
private[lakedex] final case class PrimitiveColumn(physical: Int, isDecimal: Boolean, maxDefinition: Int,
    maxRepetition: Int, path: Seq[String], modernFrom: Long) {
  val holdsIntegers: Boolean = physical <= Physical.Int64
  val holdsBytes: Boolean = physical >= Physical.Bytes
}

private[lakedex] object PrimitiveColumn {
  def read(in: In): PrimitiveColumn =
    PrimitiveColumn(in.byte(), in.flag(), in.byte(), in.byte(), in.list(in.text()), in.zigzag())
}

/** A primitive column's values in one block. Each pair of levels has a slot, which for a scalar column is the row. */
private[lakedex] final class PrimitiveData(val primitive: PrimitiveColumn) {
  var size = 0
  var repetitions = new Array[Byte](0)
  var definitions = new Array[Byte](0)

  /** Integers, the bits of doubles, or the lengths of byte strings. */
  var numbers = new Array[Long](0)

  /** Where each slot's byte string starts in `bytes`. */
  var starts = new Array[Int](0)
  var bytes = new Array[Byte](0)

  /** While writing, the byte strings are here instead. */
  val written = new Out

  private[this] val present = primitive.maxDefinition.toByte

  def isPresent(slot: Int): Boolean = definitions(slot) == present

  /** In lists that are nested 64 deep, it is too high for a signed byte. */
  def definitionAt(slot: Int): Int = definitions(slot) & 0xff

  def hasAncient: Boolean =
    primitive.modernFrom != Long.MinValue && (0 until size).exists(numbers(_) < primitive.modernFrom)

  def reserve(slots: Int): Unit = if (slots > numbers.length) {
    val capacity = math.max(slots, 2 * numbers.length)
    repetitions = Arrays.copyOf(repetitions, capacity)
    definitions = Arrays.copyOf(definitions, capacity)
    numbers = Arrays.copyOf(numbers, capacity)
    starts = Arrays.copyOf(starts, capacity)
  }

  /** The bytes of a string follow in `written`. */
  def add(repetition: Int, definition: Int, number: Long): Unit = {
    reserve(size + 1)
    repetitions(size) = repetition.toByte
    definitions(size) = definition.toByte
    numbers(size) = number
    starts(size) = written.size
    size += 1
  }

  /** Leaves only these slots of a decoded scalar column. They are in order. */
  def keep(slots: Array[Int]): Unit = {
    size = 0
    while (size < slots.length) {
      definitions(size) = definitions(slots(size))
      numbers(size) = numbers(slots(size))
      starts(size) = starts(slots(size))
      size += 1
    }
  }

  def bytesAt(slot: Int): Array[Byte] =
    Arrays.copyOfRange(if (written.size > 0) written.array else bytes, starts(slot), starts(slot) + numbers(slot).toInt)

  def scalarAt(slot: Int): Any =
    if (!isPresent(slot)) null
    else if (primitive.holdsIntegers) numbers(slot)
    else if (!primitive.holdsBytes) java.lang.Double.longBitsToDouble(numbers(slot))
    else if (primitive.isDecimal) new BigInteger(bytesAt(slot))
    else bytesAt(slot)

  def writeScalar(slot: Int, out: Out): Unit = Scalars.write(scalarAt(slot), out)

  def clear(): Unit = {
    size = 0
    written.clear()
  }
}
