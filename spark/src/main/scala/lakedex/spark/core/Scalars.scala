package lakedex.spark.core

import java.math.{BigDecimal, BigInteger}
import java.nio.ByteBuffer
import java.util.UUID

import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** The core's values without a type. A scalar is null, a Long, a BigInteger, a Double or an Array[Byte]. */
private[lakedex] object Scalars {
  val WideBytes = 16

  def write(scalar: Any, out: Out): Out = scalar match {
    case null => out.byte(0)
    case number: Long => out.byte(1).zigzag(number)
    case wide: BigInteger if wide.bitLength < 64 => write(wide.longValue, out)
    case wide: BigInteger => out.byte(2).fixed64(wide.longValue).fixed64(wide.shiftRight(64).longValue)
    case real: Double => out.byte(3).fixed64(java.lang.Double.doubleToLongBits(real))
    case bytes: Array[Byte] => out.byte(4).bytes(bytes)
    case other => throw new IllegalArgumentException(s"${other.getClass} is not a scalar")
  }

  def read(in: In): Any = in.byte() match {
    case 0 => null
    case 1 => in.zigzag()
    case 2 => new BigInteger(in.raw(WideBytes).reverse)
    case 3 => java.lang.Double.longBitsToDouble(in.fixed64())
    case _ => in.bytes()
  }

  /** The order of an index, for the scalars of one column. */
  val order: Ordering[Any] = new Ordering[Any] {
    override def compare(left: Any, right: Any): Int = (left, right) match {
      case (null, _) | (_, null) => java.lang.Boolean.compare(left == null, right == null)
      case (one: Long, other: Long) => java.lang.Long.compare(one, other)
      case (one: Double, other: Double) => if (one == other) 0 else java.lang.Double.compare(one, other)
      case (one: Array[Byte], other: Array[Byte]) => java.util.Arrays.compareUnsigned(one, other)
      case _ => widened(left).compareTo(widened(right))
    }

    private def widened(integer: Any): BigInteger = integer match {
      case wide: BigInteger => wide
      case narrow => BigInteger.valueOf(narrow.asInstanceOf[Long])
    }
  }

  /** From one of Catalyst's own values. */
  def of(value: Any, isUuid: Boolean = false): Any = value match {
    case flag: Boolean => if (flag) 1L else 0L
    case number: Byte => number.toLong
    case number: Short => number.toLong
    case number: Int => number.toLong
    case real: Float => real.toDouble
    case decimal: Decimal => decimal.toJavaBigDecimal.unscaledValue
    case text: UTF8String => if (isUuid) bytesOf(UUID.fromString(text.toString)) else text.getBytes
    case same => same
  }

  def toCatalyst(scalar: Any, dataType: DataType, isUuid: Boolean): Any = (scalar, dataType) match {
    case (null, _) => null
    case (number: Long, BooleanType) => number != 0
    case (number: Long, ByteType) => number.toByte
    case (number: Long, ShortType) => number.toShort
    case (number: Long, IntegerType | DateType) => Math.toIntExact(number)
    case (number: Long, _: DecimalType) => toCatalyst(BigInteger.valueOf(number), dataType, isUuid)
    case (wide: BigInteger, to: DecimalType) => Decimal(new BigDecimal(wide, to.scale), to.precision, to.scale)
    case (real: Double, FloatType) => real.toFloat
    case (bytes: Array[Byte], StringType) if isUuid => UTF8String.fromString(uuidOf(bytes).toString)
    case (bytes: Array[Byte], StringType) => UTF8String.fromBytes(bytes)
    case _ => scalar
  }

  def uuidOf(bytes: Array[Byte]): UUID = {
    val halves = ByteBuffer.wrap(bytes)
    new UUID(halves.getLong, halves.getLong)
  }

  /** Two's complement, most significant byte first. */
  def bytesOf(wide: BigInteger): Array[Byte] = bytesOf(new UUID(wide.shiftRight(64).longValue, wide.longValue))

  def bytesOf(uuid: UUID): Array[Byte] =
    ByteBuffer.allocate(WideBytes).putLong(uuid.getMostSignificantBits).putLong(uuid.getLeastSignificantBits).array()
}
