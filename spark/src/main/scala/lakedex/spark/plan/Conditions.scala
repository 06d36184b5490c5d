package lakedex.spark.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LeafNode}
import org.apache.spark.sql.types.BooleanType
import org.apache.spark.sql.{AnalysisException, SparkSession}

import lakedex.spark.UsageException
import lakedex.spark.core.{Failures, Field, Out, Scalars}

/** Tells the core what filters say about columns, for src/jni/wire.cc. It may admit more rows, never fewer. */
private[lakedex] final class Conditions(origins: Origins) {
  import Conditions._

  private val clues = new Clues(origins)

  private object Place {
    def unapply(expression: Expression): Option[Int] =
      origins.placeOfPart(expression).filter(_ => Field.named("", expression.dataType).isScalar)
  }

  /** Nothing if the core can make nothing of it. IS NOT NULL counts as that: Spark adds it to every comparison. */
  def of(filter: Expression): Option[Condition] = filter match {
    case And(left, right) => every(of(left).toList ++ of(right))
    case Or(left, right) => some(Seq(of(left), of(right)))
    case _: StartsWith => every(onValue(filter).toList ++ clues.of(filter))
    case _ => onValue(filter).orElse(clues.of(filter))
  }

  /** What admits exactly the rows that the filter does, if it tests one column. */
  def onValue(filter: Expression): Option[Test] = filter match {
    case IsNull(Place(place)) => Some(Test(OneOf, place, Seq(null)))
    case Place(place) if filter.dataType == BooleanType => Some(Test(OneOf, place, Seq(true)))
    case Not(Place(place)) => Some(Test(OneOf, place, Seq(false)))
    case Not(inner @ (_: EqualTo | _: In | _: InSet)) => onValue(inner).map(_.copy(kind = NoneOf))
    case In(Place(place), list) if list.forall(_.isInstanceOf[Literal]) =>
      Some(Test(OneOf, place, list.map(_.eval()).filter(_ != null)))
    case InSet(Place(place), values) => Some(Test(OneOf, place, values.toSeq.filter(_ != null)))
    case StartsWith(Place(place), NonNullLiteral(prefix, _)) => Some(Test(Prefix, place, Seq(prefix)))
    case BinaryComparison(Place(place), NonNullLiteral(value, _)) => compared(filter).map(Test(_, place, Seq(value)))
    case BinaryComparison(NonNullLiteral(value, _), Place(place)) =>
      compared(filter).map(kind => Test(Mirrored(kind), place, Seq(value)))
    case _ => None
  }

  private def compared(comparison: Expression): Option[Int] = Some(comparison).collect {
    case _: EqualTo | _: EqualNullSafe => OneOf
    case _: LessThan => Below
    case _: LessThanOrEqual => AtMost
    case _: GreaterThan => Above
    case _: GreaterThanOrEqual => AtLeast
  }
}

private[lakedex] object Conditions {
  private final val All = 0
  private final val AnyOf = 1
  final val OneOf = 2
  private final val NoneOf = 3
  private final val Below = 4
  private final val AtMost = 5
  private final val Above = 6
  private final val AtLeast = 7
  private final val Prefix = 8
  final val HasLeaf = 9
  final val JsonText = 10
  final val JsonNumber = 11
  final val HasText = 12
  final val Pattern = 13
  final val Regex = 14
  private val Mirrored = Map(OneOf -> OneOf, Below -> Above, AtMost -> AtLeast, Above -> Below, AtLeast -> AtMost)

  sealed trait Condition {
    def write(out: Out): Out
  }

  private final case class Junction(kind: Int, parts: Seq[Condition]) extends Condition {
    override def write(out: Out): Out = out.byte(kind).list(parts)(_.write(out))
  }

  final case class Test(kind: Int, place: Int, values: Seq[Any]) extends Condition {
    override def write(out: Out): Out =
      out.byte(kind).varint(place).list(values)(value => Scalars.write(Scalars.of(value), out))
  }

  def allOf(conditions: Seq[Condition]): Condition = Junction(All, conditions)
  def every(conditions: Seq[Condition]): Option[Condition] = Some(conditions).filter(_.nonEmpty).map(allOf)

  /** Nothing unless something is known of each alternative. */
  def some(alternatives: Seq[Option[Condition]]): Option[Condition] =
    if (alternatives.isEmpty || alternatives.contains(None)) None
    else if (alternatives.size == 1) alternatives.head
    else Some(Junction(AnyOf, alternatives.flatten))

  private final case class Columns(output: Seq[Attribute]) extends LeafNode

  /** The condition of an audit, or of an index's partitions. Spark's optimizer works out what is constant in it. */
  def parse(spark: SparkSession, sql: String, fields: Seq[Field], out: Out): Unit = {
    val columns = fields.filter(_.isReadable).map(field => AttributeReference(field.name, field.dataType)())
    val optimized =
      try {
        val state = spark.sessionState
        val filter = Filter(state.sqlParser.parseExpression(sql), Columns(columns))
        state.optimizer.execute(state.executePlan(filter).analyzed)
      } catch {
        case invalid: AnalysisException =>
          throw new UsageException(
            s"The condition '$sql' is not valid: ${Failures.summary(invalid)}")
      }
    val conditions = new Conditions(new Origins({
      case column: Attribute => Some(fields.indexWhere(_.name == columns.find(_.exprId == column.exprId).get.name))
      case _ => None
    }))
    allOf(optimized.collect { case filter: Filter => filter.condition }.flatMap(conditions.of)).write(out)
  }
}
