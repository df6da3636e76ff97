package flinksql.reflection;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.flink.util.ExceptionUtils;

/**
 * Methods and fields by name. Only the classes named {@code …Internals} may use them, and say why
 * they must.
 */
public final class Members {
  private Members() {}

  /** The target is a class for a static method. What the method throws comes out unwrapped. */
  @SuppressWarnings("unchecked")
  public static <T> T call(Object target, String name, Object... arguments) {
    Class<?> start = target instanceof Class ? (Class<?>) target : target.getClass();
    for (Class<?> type = start; type != null; type = type.getSuperclass()) {
      for (Method method : type.getDeclaredMethods()) {
        if (method.getName().equals(name) && accepts(method, arguments)) {
          try {
            method.setAccessible(true);
            return (T) method.invoke(target, arguments);
          } catch (InvocationTargetException e) {
            ExceptionUtils.rethrow(e.getCause());
          } catch (IllegalAccessException e) {
            throw missing(start, name);
          }
        }
      }
    }
    throw missing(start, name);
  }

  @SuppressWarnings("unchecked")
  public static <T> T get(Object target, String name) {
    return (T) read(field(target, name), target);
  }

  public static void set(Object target, String name, Object value) {
    try {
      field(target, name).set(target, value);
    } catch (IllegalAccessException e) {
      throw missing(target.getClass(), name);
    }
  }

  public static Class<?> load(Object neighbour, String name) {
    try {
      return Class.forName(name, true, neighbour.getClass().getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("This version of Flink has no " + name, e);
    }
  }

  /** Every object that the root's fields lead to, through collections and the classes named. */
  public static List<Object> reachable(Object root, Predicate<String> entersClass) {
    List<Object> found = new ArrayList<>(fieldValues(root));
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (int next = 0; next < found.size(); next++) {
      Object value = found.get(next);
      if (value == null || !seen.add(value)) {
        found.set(next, null);
      } else if (value instanceof Collection) {
        found.addAll((Collection<?>) value);
      } else if (value instanceof Map) {
        found.addAll(((Map<?, ?>) value).values());
      } else if (value instanceof Object[]) {
        found.addAll(Arrays.asList((Object[]) value));
      } else if (!(value instanceof Enum) && entersClass.test(value.getClass().getName())) {
        found.addAll(fieldValues(value));
      }
    }
    found.removeIf(Objects::isNull);
    return found;
  }

  private static List<Object> fieldValues(Object owner) {
    List<Object> values = new ArrayList<>();
    for (Class<?> type = owner.getClass(); type != Object.class; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible()) {
          values.add(read(field, owner));
        }
      }
    }
    return values;
  }

  private static boolean accepts(Method method, Object[] arguments) {
    Class<?>[] types = method.getParameterTypes();
    return types.length == arguments.length
        && IntStream.range(0, types.length)
            .allMatch(
                i ->
                    types[i].isPrimitive()
                        || arguments[i] == null
                        || types[i].isInstance(arguments[i]));
  }

  private static Object read(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw missing(owner.getClass(), field.getName());
    }
  }

  private static Field field(Object owner, String name) {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    throw missing(owner.getClass(), name);
  }

  private static IllegalStateException missing(Class<?> type, String member) {
    return new IllegalStateException(
        "This version of Flink has no " + type.getName() + "." + member);
  }
}
