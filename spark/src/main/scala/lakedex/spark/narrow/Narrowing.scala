package lakedex.spark.narrow

import scala.collection.mutable

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.types.{BooleanType, DataType, DoubleType, FloatType}
import org.slf4j.LoggerFactory

import lakedex.spark.Settings
import lakedex.spark.core.{Column, Core, Field, In, Out}
import lakedex.spark.plan.Conditions.Condition
import lakedex.spark.plan.{Conditions, IndexRule, Origins, Part, PartOf}
import lakedex.spark.source.Source

/** Carries a Narrowing through the optimizer, among a scan's filters. No source can push it down, so it has no part in
  * a write's detection of conflicts. If it is left in the plan, it is true.
  */
private[lakedex] final case class Narrowed(@transient narrowing: Narrowing)
    extends LeafExpression with CodegenFallback {
  override def dataType: DataType = BooleanType
  override def nullable: Boolean = false
  override def eval(row: InternalRow): Any = true
  override def toString: String = "lakedex"
}

/** A top-level column that a scan reads. Its id is -1 unless the format has such. */
private[lakedex] final case class ReadColumn(id: Int, name: String)

/** Asks a table's indexes which files and rows one scan can pass over. */
private[lakedex] final class Narrowing private (val spark: SparkSession, val source: Source, parts: Seq[Part],
    conditions: Seq[Condition], keyPlaces: Seq[Int], rowBytes: Int, isWrite: Boolean) {
  private val settings = new Settings(spark)
  private val snapshot = new Out
  source.describe(parts, snapshot)

  private val survey = ask("survey", Nil)(out => out.flag(isWrite).varint(rowBytes).list(keyPlaces)(out.varint(_)))

  /** The one that the answers hold for. */
  val snapshotId: Long = survey.zigzag()
  for ((part, column) <- parts.zip(survey.list(Column.read(survey)))) part.requireToBe(column, spark, source)
  private val keyedIndexes = survey.list(survey.text()).filter(settings.allows)
  private val mostKeys = survey.varint()

  private var keys = Option.empty[HeldRows]
  private val known = mutable.Map.empty[Seq[ReadColumn], Option[Found]]

  /** Before the scan runs. */
  def likelyIndexes: Seq[String] =
    if (keys.isDefined) keyedIndexes else search(Nil, Iterator(Nil)).toList.flatMap(_.indexes)

  /** For each of the scan's files, what it must read of it. Nothing if no index helps. */
  def apply(columns: Seq[ReadColumn], paths: Seq[String]): Option[Seq[Need]] = {
    // What fails in computing the keys would fail the statement without lakedex too.
    val batches = keys.flatMap(_.keyBatches(mostKeys))
    IndexRule.guarded(None)(synchronized {
      def byKeys = batches.flatMap(some => search(columns, some.map(testsOf)))
      def byFilters = if (conditions.isEmpty) None else search(columns, Iterator(Nil))
      known.getOrElseUpdate(columns, byKeys.orElse(byFilters)).map { found =>
        val needs = found.needsOf(paths, tableFiles)
        val rows = needs.collect { case some: WantedRows => some.count }
        Narrowing.log.info(s"With ${found.indexes.mkString(", ")}, a scan of ${paths.size} data files reads " +
          s"${needs.count(_ == Need.All)} whole, and fetches ${rows.sum} rows of ${rows.size}.")
        needs
      }
    })
  }

  private def testsOf(batch: Seq[Seq[Any]]): Seq[Condition] =
    keyPlaces.zip(batch).map { case (place, values) => Conditions.Test(Conditions.OneOf, place, values) }

  /** The rows that meet the filters and any one of the alternatives. */
  private def search(columns: Seq[ReadColumn], alternatives: Iterator[Seq[Condition]]): Option[Found] = {
    val found = new Found(spark, source)
    val isServed = alternatives.forall { more =>
      found.add(ask("find_rows", more)(out => out.list(columns)(column => out.zigzag(column.id).text(column.name))))
    }
    Some(found).filter(_ => isServed)
  }

  private def tableFiles: Seq[String] = {
    val in = Core.call(spark, "table_files", source.files, isQuery = true)(_.raw(snapshot))
    in.untilEnd(in.text())
  }

  private def ask(command: String, more: Seq[Condition])(arguments: Out => Any): In =
    Core.call(spark, command, source.files, isQuery = true) { out =>
      Conditions.allOf(conditions ++ more).write(out.raw(snapshot).list(parts)(_.write(out)))
      arguments(out.flag(settings.force).list(settings.only)(out.text).list(settings.exclude)(out.text))
    }
}

private[lakedex] object Narrowing {
  private val log = LoggerFactory.getLogger("lakedex.scans")

  /** Given the keys of use and whether they are for a write, it holds the rows that have them, if it can. */
  type Hold = (Seq[KeyPair], Boolean) => Option[HeldRows]

  /** With `hold`, nothing unless the keys are of use. Else nothing unless the filters may be. */
  def of(spark: SparkSession, source: Source, relation: LogicalPlan, read: Seq[Attribute], filters: Seq[Expression],
      keys: Seq[KeyPair],
      hold: Option[Hold], isWrite: Boolean): Option[Narrowing] = {
    val partOf = new PartOf(relation.output.filterNot(column => MetadataAttribute.isValid(column.metadata)))
    val tests = filters.filterNot(SubqueryExpression.hasSubquery)
    val usable = keys.filter(pair => partOf.unapply(pair.scanned).isDefined && isKey(pair))
    val parts = (tests ++ usable.map(_.scanned)).flatMap(partOf.in)
      .foldLeft(Vector.empty[Part])((some, part) => if (some.exists(_.isSameAs(part))) some else some :+ part)
    def placeOf(value: Expression) = partOf.unapply(value).map(part => parts.indexWhere(_.isSameAs(part)))
    val conditions = tests.flatMap(new Conditions(new Origins(placeOf)).of)
    val isOfUse = if (hold.isDefined) usable.nonEmpty else conditions.nonEmpty
    // What a malformed line of text gives depends on the columns that are read.
    if (!isOfUse || source.location.reading.isDefined) None
    else {
      val narrowing = new Narrowing(spark, source, parts, conditions, usable.flatMap(key => placeOf(key.scanned)),
        read.map(_.dataType.defaultSize).sum, isWrite)
      if (narrowing.keyedIndexes.nonEmpty && narrowing.mostKeys > 0) narrowing.keys = hold.flatMap(_(usable, isWrite))
      Some(narrowing).filter(_.keys.isDefined == hold.isDefined)
    }
  }

  /** A join has its own rules for NaN and -0.0, and a collation makes a string no scalar. */
  private def isKey(pair: KeyPair): Boolean = pair.scanned.dataType match {
    case FloatType | DoubleType => false
    case other => other == pair.held.dataType && Field.named("", other).isScalar
  }
}
