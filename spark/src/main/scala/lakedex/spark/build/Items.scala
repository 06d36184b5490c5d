package lakedex.spark.build

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.Platform

import lakedex.spark.core.{Field, Kind, Out, Scalars}

/** Writes the scalars within entries' keys, as the Items of src/jni/exchange.cc. src/duckdb/entries/leaves.cc must find
  * the same ones.
  */
private[lakedex] final class Items(keys: Seq[Field]) {
  import Items._

  private val out = new Out
  private val writers = keys.zipWithIndex.map { case (field, key) => writerOf(field, key) }.toArray

  def size: Int = out.size

  def add(entry: InternalRow): Unit = {
    start(Row, entry.getInt(writers.length)).varint(entry.getLong(writers.length + 1))
    writeFields(entry, writers)
  }

  def moveTo(request: Out): Unit = {
    request.raw(out)
    out.clear()
  }

  private def start(item: Int, number: Int): Out = out.varint(number * 8L + item)

  private def writeFields(struct: InternalRow, fields: Array[Writer]): Unit =
    for (i <- fields.indices) if (!struct.isNullAt(i)) fields(i).write(struct, i)

  private def writeElements(list: ArrayData, element: Writer): Unit =
    for (i <- 0 until list.numElements()) if (!list.isNullAt(i)) element.write(list, i)

  private def writerOf(field: Field, key: Int): Writer = {
    val children = field.children.map(writerOf(_, key)).toArray
    field.kind match {
      case Kind.Struct => (in, i) => writeFields(in.getStruct(i, children.length), children)
      case Kind.List => (in, i) => writeElements(in.getArray(i), children(0))
      case Kind.Map => (in, i) =>
          val map = in.getMap(i)
          writeElements(map.keyArray(), children(0))
          writeElements(map.valueArray(), children(1))
      case Kind.Variant =>
        val scalars = new VariantScalars((item, text) => start(item, key).bytes(text), () => start(LooseOther, key))
        (in, i) => scalars.visit(in.get(i, field.dataType))
      case _ => scalarWriterOf(field, key)
    }
  }

  private def scalarWriterOf(field: Field, key: Int): Writer = {
    def integer(value: Long) = start(Integer, key).zigzag(value)
    def real(value: Double) = start(Real, key).fixed64(java.lang.Double.doubleToLongBits(value))
    field.dataType match {
      case BooleanType => (in, i) => integer(if (in.getBoolean(i)) 1 else 0)
      case ByteType => (in, i) => integer(in.getByte(i))
      case ShortType => (in, i) => integer(in.getShort(i))
      case IntegerType | DateType => (in, i) => integer(in.getInt(i))
      case FloatType => (in, i) => real(in.getFloat(i))
      case DoubleType => (in, i) => real(in.getDouble(i))
      case BinaryType => (in, i) => start(Bytes, key).bytes(in.getBinary(i))
      case StringType if field.isUuid =>
        (in, i) => start(Bytes, key).bytes(Scalars.of(in.getUTF8String(i), isUuid = true).asInstanceOf[Array[Byte]])
      case StringType => (in, i) =>
          val text = in.getUTF8String(i)
          start(Bytes, key).varint(text.numBytes)
            .fill(text.numBytes)((array, at) => text.writeToMemory(array, Platform.BYTE_ARRAY_OFFSET.toLong + at))
      case decimal: DecimalType => (in, i) =>
          val value = in.getDecimal(i, decimal.precision, decimal.scale)
          if (decimal.precision <= Decimal.MAX_LONG_DIGITS) integer(value.toUnscaledLong)
          else start(WideInteger, key).bytes(Scalars.bytesOf(value.toJavaBigDecimal.unscaledValue))
      case _ => (in, i) => integer(in.getLong(i))
    }
  }
}

private[lakedex] object Items {
  final val Row = 0
  final val Bytes = 1
  final val Integer = 2
  final val WideInteger = 3
  final val Real = 4
  final val LooseText = 5
  final val LooseNumber = 6
  final val LooseOther = 7

  /** For a value that is not NULL. */
  trait Writer {
    def write(in: SpecializedGetters, place: Int): Unit
  }
}
