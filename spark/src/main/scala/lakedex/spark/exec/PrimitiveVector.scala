package lakedex.spark.exec

import java.lang.Double.longBitsToDouble

import org.apache.spark.sql.types.{DataType, Decimal}
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarArray, ColumnarMap}
import org.apache.spark.unsafe.types.UTF8String

import lakedex.spark.core.Scalars
import lakedex.spark.leaf.PrimitiveData

/** Shows the decoded primitive column of a scalar column to Spark's generated code, without a copy. */
private[lakedex] final class PrimitiveVector(scalarType: DataType, data: PrimitiveData)
    extends ColumnVector(scalarType) {
  override def isNullAt(row: Int): Boolean = !data.isPresent(row)
  override def numNulls(): Int = (0 until data.size).count(isNullAt)
  override def hasNull: Boolean = numNulls() > 0

  override def getBoolean(row: Int): Boolean = data.numbers(row) != 0
  override def getByte(row: Int): Byte = data.numbers(row).toByte
  override def getShort(row: Int): Short = data.numbers(row).toShort
  override def getInt(row: Int): Int = Math.toIntExact(data.numbers(row))
  override def getLong(row: Int): Long = data.numbers(row)
  override def getFloat(row: Int): Float = getDouble(row).toFloat
  override def getDouble(row: Int): Double = longBitsToDouble(data.numbers(row))
  override def getBinary(row: Int): Array[Byte] = if (isNullAt(row)) null else data.bytesAt(row)

  override def getUTF8String(row: Int): UTF8String =
    if (isNullAt(row)) null else UTF8String.fromBytes(data.bytes, data.starts(row), data.numbers(row).toInt)

  override def getDecimal(row: Int, precision: Int, scale: Int): Decimal =
    if (isNullAt(row)) null
    else if (precision <= Decimal.MAX_LONG_DIGITS) Decimal.createUnsafe(data.numbers(row), precision, scale)
    else Scalars.toCatalyst(data.scalarAt(row), scalarType, isUuid = false).asInstanceOf[Decimal]

  override def getArray(row: Int): ColumnarArray = throw notNested
  override def getMap(row: Int): ColumnarMap = throw notNested
  override def getChild(place: Int): ColumnVector = throw notNested
  override def close(): Unit = ()

  private def notNested = new IllegalStateException(s"${scalarType.simpleString} is not nested")
}
