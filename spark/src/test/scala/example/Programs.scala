package example

import scala.concurrent.duration.DurationInt
import scala.util.Try

import org.apache.spark.sql._

import lakedex.hyperspace._
import lakedex.spark.{Lakedex, NotFoundException}

/** Programs as users write them. Each gets a Parquet folder with the ids 0 to 299 in three files. */
object Programs {
  private def same(got: Any, expected: Any): Unit = assert(got == expected, s"$got is not $expected")
  private def planOf(query: DataFrame): String = query.queryExecution.executedPlan.toString

  def lakedexApi(spark: SparkSession, path: String): Unit = {
    def query = spark.read.parquet(path).filter("id = 7").select("name")
    val dex = Lakedex(spark)
    assert(dex.whatIf(query, path, keys = Seq("id"), include = Seq("name")).estimatedBytes > 0)
    val created = dex.createIndex("by_id", spark.read.parquet(path), keys = Seq("id"), include = Seq("name"))
    same((created.version, created.changed, created.files), (0L, true, 3L))
    dex.createIndex("by_name", path, kind = "skipping", sketches = Map("name" -> Seq("bloom")))
    same(dex.whyNot(query).map(_.code).distinct, Seq("DISABLED"))
    same(dex.explain(query).indexesUsed, Seq("by_id"))
    dex.enable()
    same(query.collect().toList, List(Row("name-7")))
    assert(planOf(query).contains("by_id"))
    assert(dex.explain(s"SELECT name FROM parquet.`$path` WHERE id = 7", profile = true).bytesRead.exists(_ > 0))

    query.selectExpr("300L AS id", "name").write.mode("append").parquet(path)
    val stale = dex.describeIndex("by_id")
    assert(stale.coverage.exists(_ < 1) && stale.appendedFiles.contains(1L), stale)
    same(dex.status("by_id", maxUncovered = Some(0)).map(_.ok), Seq(false))
    same(dex.refreshIndex("by_id").version, 1L)
    same(dex.optimizeIndex("by_id", "full").changed, true)
    same(dex.history("by_id").map(_.operation), Seq("create", "refresh", "optimize"))
    assert(dex.vacuumIndex("by_id", grace = 0.seconds).files > 0)
    same(dex.maintainIndex("by_name").map(_.operation).head, "refresh")
    same(dex.describeIndex("by_name").sketches, Some(Map("name" -> "bloom")))
    same(dex.verifyIndex("by_id").problems, Nil)
    same(dex.audit(path, "id = -1").map(found => (found.name, found.matches)), Seq(("by_id", 0L), ("by_name", 0L)))
    same(dex.purgeTable(path, dryRun = true).map(_.changed), Seq(false, false))
    same(dex.purgeTable(path).map(_.name).sorted, Seq("by_id", "by_name"))
    same(dex.analyze(path, Seq("id")).map(_.files), Seq(4L))
    same(dex.indexes(path).select("name", "coverage").collect().toList, List(Row("by_id", 1.0), Row("by_name", 1.0)))
    assert(Try(dex.deleteIndex("absent")).failed.get.isInstanceOf[NotFoundException])

    spark.range(0, 60000, 1, 4).selectExpr("id", "string(id) AS name").write.parquet(s"$path-large")
    val lookup = s"SELECT name FROM parquet.`$path-large` WHERE id = 7"
    val advised = dex.advise(Seq(lookup), budget = Some(1L << 30)).recommendations.map(_.create().name)
    assert(advised.nonEmpty)
    same(dex.explain(lookup).indexesUsed, advised)
    advised.foreach(dex.deleteIndex)
    advised.foreach(dex.vacuumIndex(_))
  }

  def hyperspaceApi(spark: SparkSession, path: String): Unit = {
    def table = spark.read.parquet(path)
    val hs = new Hyperspace(spark)
    spark.conf.set("spark.hyperspace.index.numBuckets", 5)
    hs.createIndex(table, IndexConfig.builder().indexName("hashed").indexBy("id").include("name").create())
    hs.createIndex(table, ZOrderCoveringIndexConfig("curved", Seq("amount", "city"), Seq("name")))
    hs.createIndex(table, DataSkippingIndexConfig("sketched", MinMaxSketch("id"), BloomFilterSketch("name", 0.01, 100)))
    same(hs.index("hashed").select("numBuckets", "state").head(), Row(5, "ACTIVE"))
    same(hs.indexes.count(), 3L)
    assert(!spark.isHyperspaceEnabled() && spark.enableHyperspace().isHyperspaceEnabled())

    for ((filter, index) <- Seq("id = 2" -> "hashed", "amount = 3" -> "curved", "name = 'name-2'" -> "sketched")) {
      val query = table.filter(filter).select("name")
      same(query.collect().toList, List(Row("name-2")))
      var text = ""
      hs.explain(query, verbose = true)(text = _)
      assert(planOf(query).contains(index) && text.contains(s"Indexes used: $index"), text)
    }
    hs.deleteIndex("hashed")
    var reasons = ""
    hs.whyNot(table.filter("id = 2"), "hashed")(reasons = _)
    assert(reasons.startsWith("hashed: DELETED"), reasons)
    hs.restoreIndex("hashed")
    hs.refreshIndex("hashed")
    hs.optimizeIndex("hashed")
    hs.cancel("hashed")
    hs.deleteIndex("curved")
    hs.vacuumIndex("curved")
    same(hs.indexes.select("name").collect().toList, List(Row("hashed"), Row("sketched")))
    assert(!spark.disableHyperspace().isHyperspaceEnabled())
  }
}
