package example

import java.io.{ByteArrayInputStream, InputStream}
import java.net.URLClassLoader

import org.apache.spark.sql.SparkSessionExtensions

import lakedex.spark.LakedexExtensions

/** lakedex's own extension, from a jar that seems to be built for Spark 2.4. */
class ExtensionsForAnotherSpark extends (SparkSessionExtensions => Unit) {
  private val jar = classOf[LakedexExtensions].getProtectionDomain.getCodeSource.getLocation

  private val loader = new URLClassLoader(Array(jar), getClass.getClassLoader) {
    override def loadClass(name: String, resolve: Boolean): Class[_] =
      if (name.startsWith("lakedex.")) Option(findLoadedClass(name)).getOrElse(findClass(name))
      else super.loadClass(name, resolve)

    override def getResourceAsStream(name: String): InputStream =
      if (name == "lakedex/build.properties") new ByteArrayInputStream("spark=2.4".getBytes)
      else super.getResourceAsStream(name)
  }

  override def apply(extensions: SparkSessionExtensions): Unit =
    loader.loadClass(classOf[LakedexExtensions].getName).getConstructor().newInstance()
      .asInstanceOf[SparkSessionExtensions => Unit](extensions)
}
