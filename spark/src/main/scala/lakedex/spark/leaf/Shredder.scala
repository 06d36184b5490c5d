package lakedex.spark.leaf

import java.lang.Double.doubleToRawLongBits
import java.util.UUID

import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.types._

import lakedex.spark.core.{Field, Kind, Scalars}

/** Adds one column's values to its primitive columns, with Parquet's levels.
  *
  * @param absent the definition level of a NULL here
  * @param depth the number of lists and maps around it
  */
private[lakedex] final class Shredder(field: Field, primitives: Seq[PrimitiveData], absent: Int = 0, depth: Int = 0,
    required: Boolean = false) {
  private val present = if (required) absent else absent + 1
  private val data = primitives.head
  private val dataType = field.dataType
  private val children: Array[Shredder] = {
    val repeats = if (field.kind == Kind.Struct) 0 else 1
    val firsts = field.children.scanLeft(0)(_ + _.primitiveCount)
    field.children.zipWithIndex.map { case (child, i) =>
      val isMapKey = field.kind == Kind.Map && i == 0
      new Shredder(child, primitives.slice(firsts(i), firsts(i + 1)), present + repeats, depth + repeats, isMapKey)
    }.toArray
  }

  def add(from: SpecializedGetters, at: Int, repetition: Int): Unit =
    if (from.isNullAt(at)) primitives.foreach(_.add(repetition, absent, 0))
    else
      field.kind match {
        case Kind.Struct =>
          val struct = from.getStruct(at, children.length)
          for (i <- children.indices) children(i).add(struct, i, repetition)
        case Kind.List =>
          val list = from.getArray(at)
          addItems(Seq(list), list.numElements(), repetition)
        case Kind.Map =>
          val map = from.getMap(at)
          addItems(Seq(map.keyArray(), map.valueArray()), map.numElements(), repetition)
        case Kind.Text =>
          val text = from.getUTF8String(at)
          data.add(repetition, present, text.numBytes())
          text.writeTo(data.written.reserve(text.numBytes()))
        case _ if data.primitive.holdsBytes =>
          val bytes = bytesOf(from, at)
          data.add(repetition, present, bytes.length)
          data.written.raw(bytes, 0, bytes.length)
        case _ => data.add(repetition, present, numberOf(from, at))
      }

  private def addItems(parts: Seq[SpecializedGetters], count: Int, repetition: Int): Unit = {
    if (count == 0) primitives.foreach(_.add(repetition, present, 0))
    for (item <- 0 until count; i <- children.indices)
      children(i).add(parts(i), item, if (item == 0) repetition else depth + 1)
  }

  private def bytesOf(from: SpecializedGetters, at: Int): Array[Byte] = field.kind match {
    case Kind.Uuid => Scalars.bytesOf(UUID.fromString(from.getUTF8String(at).toString))
    case Kind.Decimal => Scalars.bytesOf(decimalOf(from, at).toJavaBigDecimal.unscaledValue)
    case _ => from.getBinary(at)
  }

  private def numberOf(from: SpecializedGetters, at: Int): Long = field.kind match {
    case Kind.Bool => if (from.getBoolean(at)) 1 else 0
    case Kind.Int32 if dataType eq ByteType => from.getByte(at)
    case Kind.Int32 if dataType eq ShortType => from.getShort(at)
    case Kind.Int32 | Kind.Date => from.getInt(at)
    case Kind.Float32 => doubleToRawLongBits(from.getFloat(at).toDouble)
    case Kind.Float64 => doubleToRawLongBits(from.getDouble(at))
    case Kind.Decimal => decimalOf(from, at).toUnscaledLong
    case _ => from.getLong(at)
  }

  private def decimalOf(from: SpecializedGetters, at: Int): Decimal = from.getDecimal(at, field.precision, field.scale)
}
