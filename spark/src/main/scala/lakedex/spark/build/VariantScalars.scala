package lakedex.spark.build

import java.math.{BigDecimal, BigInteger}
import java.nio.charset.StandardCharsets.UTF_8

import lakedex.spark.core.In

/** Finds the scalars within a VARIANT. It reads Parquet's encoding itself, since Spark 3 lacks the classes for that.
  *
  * @param found takes Items.LooseText or Items.LooseNumber, and a text
  * @param foundOther for a type that JSON lacks
  */
private[lakedex] final class VariantScalars(found: (Int, Array[Byte]) => Any, foundOther: () => Any) {
  private val bytesOf = Class.forName("org.apache.spark.unsafe.types.VariantVal").getMethod("getValue")

  def visit(variant: Any): Unit = {
    val in = new In(bytesOf.invoke(variant).asInstanceOf[Array[Byte]])
    var left = List(0)
    while (left.nonEmpty) {
      in.position = left.head
      left = left.tail
      val header = in.byte()
      val info = header >> 2
      header & 3 match {
        case 0 => visitPrimitive(info, in)
        case 1 => found(Items.LooseText, in.raw(info))
        case 2 => left = members(in, isLarge = (info & 16) != 0, (info >> 2 & 3) + 1, (info & 3) + 1) ::: left
        case _ => left = members(in, isLarge = (info & 4) != 0, 0, (info & 3) + 1) ::: left
      }
    }
  }

  /** Where the values of an object or an array start. */
  private def members(in: In, isLarge: Boolean, idBytes: Int, offsetBytes: Int): List[Int] = {
    def unsigned(bytes: Int) = (0 until bytes).foldLeft(0)((sum, i) => sum | in.byte() << 8 * i)
    val count = unsigned(if (isLarge) 4 else 1)
    in.skip(count * idBytes)
    val first = in.position + (count + 1) * offsetBytes
    List.fill(count)(first + unsigned(offsetBytes))
  }

  private def visitPrimitive(kind: Int, in: In): Any = {
    def signed(bytes: Int) = new BigInteger(in.raw(bytes).reverse)
    def number(text: String) = found(Items.LooseNumber, text.getBytes(UTF_8))
    kind match {
      case 0 => ()
      case 1 | 2 => found(Items.LooseText, (kind == 1).toString.getBytes(UTF_8))
      case 3 | 4 | 5 | 6 => number(signed(1 << kind - 3).toString)
      case 7 => number(java.lang.Double.longBitsToDouble(in.fixed64()).toString)
      case 8 | 9 | 10 =>
        val scale = in.byte()
        number(new BigDecimal(signed(4 << kind - 8), scale).toPlainString)
      case 16 => found(Items.LooseText, in.raw(in.fixed32()))
      case _ => foundOther()
    }
  }
}
