package lakedex.spark.plan

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

import lakedex.spark.core.Field
import lakedex.spark.plan.Conditions._

/** What a row must have somewhere within a part for a test to be true: see src/common/clue.h. */
private[lakedex] final class Clues(origins: Origins) {
  def of(test: Expression): Option[Condition] = test match {
    case Equality(value, NonNullLiteral(constant, _)) => equal(value, constant)
    case Equality(NonNullLiteral(constant, _), value) => equal(value, constant)
    case In(value, list) if list.forall(_.isInstanceOf[Literal]) => oneOf(value, value.dataType, list.map(_.eval()))
    case InSet(value, constants) => oneOf(value, value.dataType, constants.toSeq)
    case ArrayContains(list, NonNullLiteral(constant, kind)) => oneOf(list, kind, Seq(constant))
    case ArrayContains(Elements(constants, kind), value) => oneOf(value, kind, constants)
    case ArraysOverlap(list, Elements(constants, kind)) => oneOf(list, kind, constants)
    case ArraysOverlap(Elements(constants, kind), list) => oneOf(list, kind, constants)
    case exists: ArrayExists =>
      every(origins.knownOf(exists.argument) ++ origins.conditionOf(exists.argument, exists.function))
    case IsNotNull(element: GetArrayItem) => every(origins.knownOf(element.child))
    case IsNotNull(element: ElementAt) if element.defaultValueOutOfBound.isEmpty => every(origins.knownOf(element.left))
    case GreaterThan(count, Whole(bound)) if bound >= 0 => positive(count)
    case LessThan(Whole(bound), count) if bound >= 0 => positive(count)
    case GreaterThanOrEqual(count, Whole(bound)) if bound > 0 => positive(count)
    case LessThanOrEqual(Whole(bound), count) if bound > 0 => positive(count)
    // The size of NULL may be -1.
    case Not(EqualTo(Size(_, true), _)) => None
    case Not(EqualTo(count, Whole(0))) => positive(count)
    case _: Contains | _: StartsWith | _: EndsWith => matching(HasText, test.children.head, test.children.last)
    case Like(text, pattern, escape) => matching(Pattern, text, pattern, Literal(escape.toString))
    case LikeAny(text, patterns) => some(patterns.filter(_ != null).map(like(text, _)))
    case LikeAll(text, patterns) => every(patterns.filter(_ != null).flatMap(like(text, _)))
    case RLike(text, pattern) => matching(Regex, text, pattern)
    case _ => None
  }

  private object Elements {
    def unapply(list: Expression): Option[(Seq[Any], DataType)] = Some(list).collect {
      case Literal(elements: ArrayData, ArrayType(kind, _)) => (elementsOf(elements, kind), kind)
    }
  }

  private object Whole {
    def unapply(number: Expression): Option[Long] = Some(number).collect {
      case Literal(value: Number, IntegerType | LongType) => value.longValue
    }
  }

  private def elementsOf(list: ArrayData, kind: DataType): Seq[Any] =
    (0 until list.numElements()).filterNot(list.isNullAt).map(list.get(_, kind))

  private def equal(value: Expression, constant: Any): Option[Condition] = {
    val implied = constant match {
      case true => new Conditions(origins).of(value)
      case count: Number if count.longValue > 0 => positive(value)
      case _ => None
    }
    every(oneOf(value, value.dataType, Seq(constant)).toList ++ implied)
  }

  private def positive(count: Expression): Option[Condition] = count match {
    case Size(list, _) => every(origins.knownOf(list))
    case ArrayPosition(list, element) => of(ArrayContains(list, element))
    case StringInstr(text, part) => matching(HasText, text, part)
    case StringLocate(part, text, _) => matching(HasText, text, part)
    case _ => None
  }

  /** @param kind the type of the constants, and of `value` or its elements */
  private def oneOf(value: Expression, kind: DataType, listed: Seq[Any]): Option[Condition] = {
    val constants = listed.filter(_ != null)
    origins.unapply(value).filter(_ => constants.nonEmpty).flatMap { origin =>
      def test(number: Int, values: Seq[Any]) = Test(number, origin.place, values)
      if (!Field.named("", kind).isScalar)
        some(constants.map(one => every(leavesOf(one, kind).map(leaf => test(HasLeaf, Seq(leaf))))))
          .filter(_ => origin.form == Origin.Leaf)
      else
        every(origin.known ++ (origin.form match {
          case Origin.Leaf => Some(test(HasLeaf, constants))
          case Origin.Excerpt => some(constants.map(one => Some(test(HasText, Seq(one)))))
          case Origin.Json => Some(test(JsonText, constants))
          case Origin.JsonNumber => Some(test(JsonNumber, constants))
        }))
    }
  }

  private def leavesOf(constant: Any, kind: DataType): Seq[Any] = (constant, kind) match {
    case (list: ArrayData, ArrayType(element, _)) => elementsOf(list, element).flatMap(leavesOf(_, element))
    case (row: InternalRow, struct: StructType) =>
      struct.indices.filterNot(row.isNullAt).flatMap(i => leavesOf(row.get(i, struct(i).dataType), struct(i).dataType))
    case _ => Seq(constant).filter(_ => Field.named("", kind).isScalar)
  }

  private def like(text: Expression, pattern: UTF8String): Option[Condition] =
    matching(Pattern, text, Literal(pattern, StringType), Literal("\\"))

  private def matching(kind: Int, text: Expression, arguments: Expression*): Option[Condition] = {
    val constants = arguments.collect { case NonNullLiteral(constant, StringType) => constant }
    origins.textOf(text, Origin.Leaf, Origin.Excerpt).filter(_ => constants.size == arguments.size)
      .flatMap(origin => every(origin.known :+ Test(kind, origin.place, constants)))
  }
}
