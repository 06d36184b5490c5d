package lakedex.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.types._

import lakedex.spark.core.Field
import lakedex.spark.plan.Conditions.Condition

/** Where the scalars within a value come from.
  *
  * @param place of the part that holds them
  * @param known holds for a row in which the value has any scalar or element
  */
private[lakedex] final case class Origin(place: Int, form: Origin.Form = Origin.Leaf, known: Seq[Condition] = Nil)

private[lakedex] object Origin {
  sealed trait Form

  /** One of the part's own scalars. */
  case object Leaf extends Form

  /** Some of such a text, in any letter case. */
  case object Excerpt extends Form

  /** What JSON or a VARIANT holds, as a text or a VARIANT. */
  case object Json extends Form

  /** The same, cast to an integer or a double. */
  case object JsonNumber extends Form
}

/** Follows expressions back to a scan's parts, as src/duckdb/base/origins.cc does.
  *
  * @param elements those of the variables of the lambdas around the expressions
  */
private[lakedex] final class Origins(placeOf: Expression => Option[Int], elements: Map[ExprId, Origin] = Map.empty) {
  import Origin._

  def placeOfPart(expression: Expression): Option[Int] = placeOf(expression).filter(_ >= 0)

  def unapply(expression: Expression): Option[Origin] = placeOfPart(expression).map(Origin(_)).orElse(expression match {
    case variable: NamedLambdaVariable => elements.get(variable.exprId)
    case _: GetStructField | _: GetArrayStructFields | _: GetArrayItem | _: GetMapValue | _: MapKeys | _: MapValues |
        _: MapEntries | _: Flatten | _: ArrayDistinct | _: SortArray | _: ArraySort | _: Slice =>
      unapply(expression.children.head)
    case element: ElementAt if element.defaultValueOutOfBound.isEmpty => unapply(element.left)
    case ArrayFilter(list, test) =>
      unapply(list).map(origin => origin.copy(known = origin.known ++ conditionOf(list, test)))
    case ArrayTransform(list, lambda: LambdaFunction) =>
      // The result has an element even where the lambda gives NULL.
      within(list, lambda).unapply(lambda.function).map(_.copy(known = knownOf(list)))
    case _: Lower | _: Upper | _: Substring | _: String2TrimExpression if expression.dataType == StringType =>
      textOf(expression.children.head, Leaf, Excerpt).map(_.copy(form = Excerpt))
    // Only what is within the outermost object or array has tokens.
    case GetJsonObject(json, NonNullLiteral(path, _)) if Seq("$.", "$[").exists(path.toString.startsWith) =>
      textOf(json, Leaf, Json).map(_.copy(form = Json))
    case cast: Cast => unapply(cast.child).flatMap(converted(_, cast.child.dataType, cast.dataType))
    // Spark 3 lacks the class.
    case _ if expression.getClass.getName == "org.apache.spark.sql.catalyst.expressions.variant.VariantGet" =>
      val variant = expression.children.head
      unapply(variant).flatMap(converted(_, variant.dataType, expression.dataType))
    case _ => None
  })

  /** Of a text in the default collation, and in one of these forms. */
  def textOf(text: Expression, forms: Form*): Option[Origin] =
    unapply(text).filter(origin => text.dataType == StringType && forms.contains(origin.form))

  def knownOf(list: Expression): Seq[Condition] = unapply(list).toList.flatMap(_.known)

  /** What a row needs for a lambda to be true of some element of the list. */
  def conditionOf(list: Expression, test: Expression): Option[Condition] = test match {
    case lambda: LambdaFunction => new Conditions(within(list, lambda)).of(lambda.function)
    case _ => None
  }

  private def within(list: Expression, lambda: LambdaFunction): Origins =
    new Origins(placeOf, elements ++ unapply(list).map(lambda.arguments.head.exprId -> _.copy(known = Nil)))

  private def converted(origin: Origin, from: DataType, to: DataType): Option[Origin] = (from, to) match {
    case _ if Internals.sameType(from, to) => Some(origin)
    case (ArrayType(element, _), ArrayType(other, _)) => converted(origin, element, other)
    case _ if Origins.Integers.dropWhile(_ != from).contains(to) => Some(origin)
    case (FloatType, DoubleType) => Some(origin)
    case (one: DecimalType, other: DecimalType) if one.scale == other.scale => Some(origin)
    case (_, ArrayType(element, _)) if Field.isVariant(from) => converted(origin, from, element)
    case (_, StringType) if Field.isVariant(from) => Some(origin.copy(form = Json))
    case _ if Field.isVariant(from) || (from == StringType && origin.form == Json) =>
      Some(origin.copy(form = JsonNumber)).filter(_ => to == DoubleType || Origins.Integers.contains(to))
    case _ => None
  }
}

private[lakedex] object Origins {

  /** Each holds all values of those before it. */
  private val Integers = Seq[DataType](ByteType, ShortType, IntegerType, LongType)
}
