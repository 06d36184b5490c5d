package lakedex.spark.plan

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.planning.PhysicalOperation
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.lakedexbridge.Internals

import lakedex.spark.Settings
import lakedex.spark.core.{Column, Core, DataFile, Field, Out, Worker}
import lakedex.spark.exec.{EntryRead, FileRead}
import lakedex.spark.source.{FileReader, FormatReader, Source, Sources}

/** A relation with the filters and the projection above it.
  *
  * @param later see `LaterFilters`
  */
private[lakedex] final class TableScan private (spark: SparkSession, val original: LogicalPlan,
    projection: Seq[NamedExpression], allFilters: Seq[Expression], val relation: LogicalPlan, val source: Source,
    later: Seq[Expression], ends: Option[Ends]) {
  private val settings = new Settings(spark)
  private val partOf = new PartOf(relation.output)

  /** Spark adds IS NOT NULL for the struct or map around what a filter compares. An index may lack that whole.
    * Filters on partitions go first, so that the others fail on no row that Spark's own scan would pass over.
    */
  private lazy val filters = allFilters.filter {
    case IsNotNull(partOf(outer)) => !notNull.exists(_.isInside(outer))
    case _ => true
  }.sortBy(!_.references.forall(column => source.partitionColumns.contains(column.name)))

  private lazy val notNull: Seq[Part] = allFilters.flatMap {
    case _: EqualNullSafe => Nil
    case test @ (_: BinaryComparison | _: IsNotNull | _: StartsWith) => test.children
    case In(value, _) => Seq(value)
    case InSet(value, _) => Seq(value)
    case _ => Nil
  }.flatMap(partOf.unapply)

  private lazy val parts: Seq[Part] = {
    val found = (projection ++ filters).flatMap(partOf.in)
    found.groupBy(part => (part.root.exprId, part.names, part.key)).values.map(_.head).toList.sortBy(found.indexOf(_))
  }

  private def placeOf(expression: Expression): Option[Int] =
    partOf.unapply(expression).map(part => parts.indexWhere(_.isSameAs(part)))

  private def conditionsOf(some: Seq[Expression]) = some.flatMap(new Conditions(new Origins(placeOf)).of)
  private lazy val conditions = conditionsOf(filters ++ LaterFilters.through(projection, later))

  private lazy val rereadsRows = source.rereadsRows(allFilters)

  /** The core counts rows from the ends of an index, so it must know all that a filter rules out. */
  private lazy val endsRequest: Option[Out => Any] =
    for {
      wanted <- ends if !rereadsRows
      value = LaterFilters.through(projection, Seq(wanted.value)).head
      place <- placeOf(value) if place >= 0 && Field.named("", value.dataType).isScalar
      others = filters.filter {
        case IsNotNull(tested) => !placeOf(tested).contains(place)
        case _ => true
      }
      tests = others.flatMap(new Conditions(new Origins(placeOf)).onValue).filter(_.place == place)
      if tests.size == others.size
      takesNulls = wanted.nullsComeFirst && !notNull.exists(_.isSameAs(parts(place)))
    } yield (out: Out) =>
      out.varint(place).varint(wanted.lowest).varint(wanted.highest).flag(takesNulls).list(tests)(_.write(out))

  def hasEnds: Boolean = endsRequest.isDefined
  def isFiltered: Boolean = conditions.nonEmpty
  def hasIndexes: Boolean = Core.call(spark, "has_indexes", None, isQuery = true)(_.text(source.tableId)).flag()

  def hashIndexes: Seq[HashIndex] = {
    val in = ask("hash_indexes")(out => out.list(parts)(_.write(out)))
    def someParts() = in.list(parts(in.int()))
    in.untilEnd(HashIndex(in.text(), in.int(), someParts(), someParts())).filter(index =>
      settings.allows(index.name) && !rereadsRows)
  }

  /** Whether the index's buckets spare this shuffle, and cost no pruning of partitions by a join's keys. */
  def fits(index: HashIndex, shuffle: NextShuffle): Boolean = {
    def placesOf(some: Seq[Part]) = some.map(part => Option(parts.indexOf(part))).toSet
    val (had, wanted) = (placesOf(index.keys), shuffle.keys.map(placeOf).toSet)
    val probed = shuffle.probedKeys.flatMap(partOf.in)
    (if (shuffle.needsAllKeys) had == wanted else had.subsetOf(wanted)) &&
    !probed.exists(key => index.partitionSources.exists(_.isSameAs(key)))
  }

  /** The scan of today's table, for src/jni/advice.cc.
    *
    * @param placesIn gives those of a plan's scans among the query's
    */
  def writeShape(seen: SeenScan, placesIn: LogicalPlan => Seq[Int], out: Out): Unit = {
    val location = source.location
    out.text(source.tableId).text(location.source).text(location.format).text(location.reading.fold("")(_.text))
    Conditions.allOf(conditions).write(out.list(parts)(_.write(out)))
    val others = filters.filterNot(filter => filter.isInstanceOf[IsNotNull] || SubqueryExpression.hasSubquery(filter))
    out.varint(math.max(0, others.size - conditionsOf(filters).size)).flag(seen.mayBeBroadcast)
    val places = seen.shuffle.toList.flatMap(_.keys).map(placeOf(_).filter(_ >= 0))
    val keys = if (seen.shuffle.exists(_.needsAllKeys) && places.contains(None)) Nil else places.flatten
    out.list(keys)(out.varint(_))
    for (shuffle <- seen.shuffle if keys.nonEmpty)
      out.flag(shuffle.needsAllKeys).list(shuffle.narrowedBy.flatMap(placesIn))(out.varint(_))
  }

  /** @param only an index to use if it can serve, whatever it costs */
  def plan(isEnabled: Boolean, isExplaining: Boolean, only: Option[String] = None): ScanPlan = {
    val plan = ScanPlan.read(ask("plan") { out =>
      Conditions.allOf(conditions).write(out.list(parts)(_.write(out)))
      out.flag(isEnabled).flag(only.isDefined || settings.force).list(only.fold(settings.only)(Seq(_)))(out.text)
      out.list(settings.exclude)(out.text).flag(isExplaining).varint(settings.driverPages)
      out.varint(TableScan.MostFetchedRows).flag(rereadsRows).flag(hasEnds)
      endsRequest.foreach(_(out))
    })
    for ((part, column) <- parts.zip(plan.columns) if plan.indexes.nonEmpty) part.requireToBe(column, spark, source)
    plan
  }

  private def ask(command: String)(arguments: Out => Any) =
    Core.call(spark, command, source.files, isQuery = true) { out =>
      source.describe(parts, out)
      arguments(out)
    }

  /** Whether Spark hashes these parts as the index does. */
  def hashesAlike(plan: ScanPlan, keys: Seq[Part]): Boolean =
    plan.buckets > 0 && keys.forall(key => plan.columns(parts.indexOf(key)).field.dataType == key.value.dataType)

  /** The hybrid scan, under the same filters and projection. With `keys`, it is partitioned by their hash. */
  def rewritten(plan: ScanPlan, keys: Seq[Part] = Nil): LogicalPlan = {
    val output = parts.map(_.attribute)
    val bucketing = Some(keys).filter(_.nonEmpty).map(bucketingOf(plan, _))
    val entries = IndexScan(output, new EntryRead(plan, output.map(_.dataType)), bucketing)
    val scanned = Seq(plan.scannedFiles).filter(_.nonEmpty)
      .map(_ => source.scan(plan, parts, filters.filterNot(SubqueryExpression.hasSubquery)))
    val others = scanned ++ Seq(plan.fetchedFiles).filter(_.nonEmpty).map(fetchOf(plan, _))
    val rows =
      if (others.isEmpty) entries
      else if (keys.isEmpty) Union(entries +: others)
      else {
        val files = others.reduce[LogicalPlan](Union(_, _))
        BucketUnion(entries, RepartitionByExpression(keys.map(_.attribute), files, Some(plan.buckets)))
      }
    val filtered = filters.map(onParts).reduceOption(And).fold(rows)(Filter(_, rows))
    Project(projection.map(onParts(_).asInstanceOf[NamedExpression]), filtered)
  }

  private def fetchOf(plan: ScanPlan, files: Seq[DataFile]): LogicalPlan = {
    val fields = Column.fieldsFor(plan.columns ++ plan.equalityDeletes.flatMap(_.columns))
    val reader = source.files.fold[FileReader](FormatReader(spark, files, fields, None))(_.reader(spark, fields))
    val values = parts.zip(plan.columns).map { case (part, column) =>
      val value = column.in(reader.fields)
      if (Internals.sameType(value.dataType, part.value.dataType)) value else Cast(value, part.value.dataType)
    }
    val fetch = (plan.fetching, () => Worker(spark, source.files, plan.fetching.isRemote))
    DataFileScan(parts.map(_.attribute), new FileRead(files, plan.equalityDeletes, reader, values, Some(fetch)))
  }

  /** Leaves have NULL last, and Spark wants it first. */
  private def bucketingOf(plan: ScanPlan, keys: Seq[Part]): Bucketing = {
    val places = keys.map(parts.indexOf(_))
    val runs = plan.entries.toList.flatMap(_.runs)
    val hasNulls = !keys.forall(key => notNull.exists(_.isSameAs(key)))
    val isSorted = runs.size == 1 && (!hasNulls || (keys.size == 1 && runs.head.columns(places.head).isOwnPrimitive))
    Bucketing(places, plan.buckets, isSorted, movesNulls = isSorted && hasNulls)
  }

  private def onParts(expression: Expression): Expression = expression match {
    case _: SubqueryExpression | _: Attribute => expression
    case _ => placeOf(expression).fold(expression.mapChildren(onParts))(parts(_).attribute)
  }
}

private[lakedex] object TableScan {

  /** A plan lists the rows that it fetches, and their blocks. */
  private val MostFetchedRows = Runtime.getRuntime.maxMemory / 200

  def of(spark: SparkSession, plan: LogicalPlan, later: Seq[Expression] = Nil,
      ends: Option[Ends] = None): Option[TableScan] = plan match {
    case PhysicalOperation(projection, filters, relation: LeafNode) =>
      Sources.of(spark, relation).map(new TableScan(spark, plan, projection, filters, relation, _, later,
          ends.filter(_.input eq plan)))
    case _ => None
  }
}
