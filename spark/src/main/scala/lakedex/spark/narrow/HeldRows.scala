package lakedex.spark.narrow

import scala.collection.mutable
import scala.reflect.classTag
import scala.util.Try

import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.{SparkListener, SparkListenerEvent}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.MultiInstanceRelation
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.LazilyGeneratedOrdering
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LeafNode, LogicalPlan, Statistics}
import org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionEnd
import org.apache.spark.sql.execution.{LeafExecNode, SQLExecution, SparkPlan}
import org.apache.spark.sql.lakedexbridge.Internals
import org.apache.spark.sql.types.DataType
import org.apache.spark.storage.StorageLevel

import lakedex.spark.LakedexException

/** A join's condition that `scanned` equals `held`. */
private[lakedex] final case class KeyPair(scanned: Expression, held: Expression, matchesNull: Boolean)

private[lakedex] object KeyPair {

  /** Whether a task can compute it by itself, and always gets the same. */
  def canCompute(key: Expression): Boolean = key.deterministic && !key.exists {
    case _: Attribute => false
    case other => other.isInstanceOf[Unevaluable] || other.isInstanceOf[UserDefinedExpression]
  }
}

/** The rows of one side of a join, computed once for both the join and the search of their keys. A second run might
  * give other rows, and a MERGE would then miss their matches.
  */
private[lakedex] final class HeldRows(spark: SparkSession, original: LogicalPlan, pairs: Seq[KeyPair]) {
  import HeldRows._

  private val execution = Internals.executionOf(spark, original)
  // Now, since Delta's transaction notes what is planned on its own thread.
  val executedPlan: SparkPlan = execution.executedPlan
  private val keys = new Keys(pairs.map(pair => BindReferences.bindReference(pair.held, original.output)),
    pairs.map(_.matchesNull))

  /** To stand in the original's place. Spark prunes partitions only for a side that has a filter. */
  def plan: LogicalPlan = {
    val (rows, key) = (HeldRelation(original.output, this), pairs.head.held.references.head)
    if (original.exists(_.isInstanceOf[Filter]) && RowOrdering.isOrderable(key.dataType))
      Filter(EqualNullSafe(key, key), rows)
    else rows
  }

  def stats: Statistics = execution.optimizedPlan.stats

  private object Computed {
    private val types = original.output.map(_.dataType).toArray
    private val stored = copied(executedPlan.execute(), types).persist(StorageLevel.MEMORY_AND_DISK)
    releaseAfterStatement(stored)
    val summaries: Array[Summary] = summarize(stored, keys)
    val rows: RDD[InternalRow] = checked(stored, keys, summaries.map(_.digest))
  }

  def rows: RDD[InternalRow] = Computed.rows

  /** Each batch has the distinct values of each key. Nothing if there are too many, or if one cannot be computed. */
  def keyBatches(most: Long): Option[Iterator[Seq[Seq[Any]]]] = {
    val summaries = Computed.summaries
    val count = summaries.map(summary => summary.keys.fold(summary.rows)(_.length.toLong)).sum
    if (count > most || summaries.exists(_.hasFailed)) None
    else {
      lazy val all =
        if (summaries.forall(_.keys.isDefined)) summaries.iterator.flatMap(_.keys.get.iterator)
        else sorted(rows, keys, (count / BatchKeys).toInt + 1).toLocalIterator
      Some(Iterator(()).flatMap(_ => all.grouped(BatchKeys)).map(keys.valuesIn))
    }
  }

  private def releaseAfterStatement(stored: RDD[_]): Unit = {
    val context = spark.sparkContext
    for (id <- Option(context.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)))
      context.addSparkListener(new SparkListener {
        override def onOtherEvent(event: SparkListenerEvent): Unit = event match {
          case end: SparkListenerSQLExecutionEnd if end.executionId.toString == id =>
            context.removeSparkListener(this)
            stored.unpersist()
          case _ =>
        }
      })
  }
}

private object HeldRows {

  /** So many keys are on the driver at a time. */
  private final val BatchKeys = 100000

  /** @param keys the distinct ones, if they are few */
  final case class Summary(rows: Long, digest: Long, hasFailed: Boolean, keys: Option[Array[UnsafeRow]])

  final class Keys(values: Seq[Expression], matchesNull: Seq[Boolean]) extends Serializable {
    def ordering: Ordering[InternalRow] = new LazilyGeneratedOrdering(values.zipWithIndex.map { case (value, place) =>
      SortOrder(BoundReference(place, value.dataType, nullable = true), Ascending)
    })

    /** It gives nothing where a key fails, as a cast may. The join then decides whether that is an error. */
    def computer(): InternalRow => Option[UnsafeRow] = {
      val project = UnsafeProjection.create(values)
      row => Try(project(row)).toOption
    }

    def valuesIn(batch: Seq[InternalRow]): Seq[Seq[Any]] = values.indices.map { place =>
      batch.map(_.get(place, values(place).dataType)).filter(_ != null || matchesNull(place)).distinct
    }
  }

  /** Their sum does not depend on the order of the rows. */
  private def digestOf(key: Option[UnsafeRow]): Long =
    key.fold(1L)(row => XXH64.hashUnsafeBytes(row.getBaseObject, row.getBaseOffset, row.getSizeInBytes, 0))

  private def copied(rows: RDD[InternalRow], types: Array[DataType]): RDD[InternalRow] =
    rows.mapPartitions { some =>
      val project = UnsafeProjection.create(types)
      some.map(project(_).copy())
    }

  private def summarize(rows: RDD[InternalRow], keys: Keys): Array[Summary] = {
    val few = BatchKeys / math.max(1, rows.getNumPartitions)
    rows.mapPartitions { some =>
      val distinct = mutable.Set.empty[UnsafeRow]
      var (count, digest, hasFailed) = (0L, 0L, false)
      for (key <- some.map(keys.computer())) {
        count += 1
        digest += digestOf(key)
        hasFailed ||= key.isEmpty
        if (distinct.size <= few) distinct ++= key.map(_.copy())
      }
      Iterator(Summary(count, digest, hasFailed, Some(distinct.toArray).filter(_.length <= few)))
    }.collect()
  }

  /** Spark computes a partition anew if its executor is lost. */
  private def checked(rows: RDD[InternalRow], keys: Keys, digests: Array[Long]): RDD[InternalRow] =
    rows.mapPartitionsWithIndex { (number, some) =>
      val keyOf = keys.computer()
      var digest = 0L
      some.map { row =>
        digest += digestOf(keyOf(row))
        row
      } ++ {
        if (digest != digests(number))
          throw new LakedexException("Spark lost some rows of a join's or a MERGE's source, and they came out " +
            "differently when it computed them again. Repeat the statement.")
        Iterator.empty
      }
    }

  /** So that each batch needs its own part of an index. */
  private def sorted(rows: RDD[InternalRow], keys: Keys, partitions: Int): RDD[InternalRow] =
    rows.mapPartitions[InternalRow](_.map(keys.computer()).map(_.get.copy()))
      .sortBy(identity, numPartitions = partitions)(keys.ordering, classTag[InternalRow])
}

private[lakedex] final case class HeldRelation(output: Seq[Attribute], @transient held: HeldRows)
    extends LeafNode with MultiInstanceRelation {
  override def newInstance(): LogicalPlan = copy(output = output.map(_.newInstance()))
  override def computeStats(): Statistics = held.stats
  override protected def stringArgs: Iterator[Any] = Iterator(output)
}

private[lakedex] final case class LakedexKeysExec(output: Seq[Attribute], @transient held: HeldRows)
    extends LeafExecNode {
  override def innerChildren: Seq[SparkPlan] = Option(held).map(_.executedPlan).toList
  override protected def stringArgs: Iterator[Any] = Iterator(output)
  override protected def doExecute(): RDD[InternalRow] = held.rows
}
